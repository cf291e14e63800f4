"""Accepting uploads, what a team chooses about them, and what it learns of them."""
