"""Forming, admitting and leaving teams."""
