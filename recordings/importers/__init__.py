"""Other people's files become recordings: those of cameras, text, videos and images."""
