"""What leaves the site as a file: tables, LaTeX, charts, the starter kit and the archive."""
