"""What leaves the site as a file: tables, charts and the starter kit."""
