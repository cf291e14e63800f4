"""Tracks as JSON, in the style of YouTube-VIS."""
