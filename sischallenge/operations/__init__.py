"""What an operator runs and watches: serve, backups, checks and monitoring."""
