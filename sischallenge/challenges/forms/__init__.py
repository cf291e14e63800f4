"""Forms for participants. The organizers' are in `setup`."""
