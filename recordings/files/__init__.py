"""Files of common kinds: CSV tables, images, videos and a colour camera's raw frames."""
