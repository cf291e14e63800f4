"""A PNG of ids for each frame, as in DAVIS, YouTube-VOS and MOSE."""
