"""What an organizer's change would do, and doing it."""
