"""Other evaluators, used as fast as we know how. They import nothing of ours."""
