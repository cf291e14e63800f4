"""Scores as a report, as tables, by condition, and with intervals."""
