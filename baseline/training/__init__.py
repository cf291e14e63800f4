"""Training a preset, stage by stage: examples, validation, and a record of what was used."""
