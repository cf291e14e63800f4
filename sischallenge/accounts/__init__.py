"""Users, their addresses, and their API tokens."""
