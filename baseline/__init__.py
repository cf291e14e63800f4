"""Reference methods, as presets of one pipeline: enhance, detect, segment, track, refine."""

import os

os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")  # Apple's GPU lacks a few operations
