"""Forming, admitting and leaving teams, and a person's own data."""
