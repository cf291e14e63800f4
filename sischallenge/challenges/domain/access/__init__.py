"""Who may see and do what, and nothing else."""
