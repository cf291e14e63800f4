"""Every rule of a challenge. Pages, the API, the admin, commands and tasks only call these."""
