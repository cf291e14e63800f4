"""Stages that mend the tracks of a whole sequence."""
