"""Masks as runs of pixels, and how they overlap."""
