"""`sis`, the command for participants. It talks to the API and imports no Django."""
