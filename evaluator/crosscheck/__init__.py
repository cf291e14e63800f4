"""Scoring the same files with TrackEval."""
