"""Challenges: their data, their rules, and the pages and commands around those."""
