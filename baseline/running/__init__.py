"""Running a preset: reading it, its pipeline, resuming and ablation."""
