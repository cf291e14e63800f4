"""An id for each event of an event camera."""
