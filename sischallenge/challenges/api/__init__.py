"""The HTTP API of challenges."""
