"""Reference methods, as presets of one pipeline: enhance, detect, segment, track, refine."""
