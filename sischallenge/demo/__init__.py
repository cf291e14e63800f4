"""The demo challenge. Its sequences and entries are simulated."""
