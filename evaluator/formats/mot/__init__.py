"""Boxes as text, as in MOT17, MOT20, DanceTrack and SportsMOT."""
