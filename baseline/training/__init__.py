"""Training a preset stage by stage, with validation and a record of what each one saw."""
