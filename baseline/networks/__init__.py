"""What stages with a PyTorch network share: inputs, weights files and the training loop."""
