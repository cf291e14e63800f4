"""How Django writes times."""
