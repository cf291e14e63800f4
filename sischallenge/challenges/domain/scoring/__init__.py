"""The queue, the worker, results, ground truth and diagnoses."""
