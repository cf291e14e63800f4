"""Entries, their ranks and intervals, and the figures for a paper."""
