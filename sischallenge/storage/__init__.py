"""Where uploads and ground truth are kept. Either kind reports any trouble as an OSError."""
