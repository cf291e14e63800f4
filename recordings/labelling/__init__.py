"""Labels for events from the colours of people's suits (N-MuPeTS, Bolten et al., 2023).

In order: `developing`, `hues`, `suits`, `calibration`, `timing`, `mapping`, `scenarios` with
`statistics`, and `bundle`. `config` describes a rig, and `pipeline` runs it all.
"""
