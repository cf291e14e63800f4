"""Masks as runs of pixels, boxes, and how they overlap."""
