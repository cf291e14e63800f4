"""Images made from recordings: reconstructions, enhanced contrast, and pictures to look at."""
