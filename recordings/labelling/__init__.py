"""Labels for events from the colours of people's suits (N-MuPeTS, Bolten et al., 2023)."""
