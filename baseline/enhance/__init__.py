"""Stages that prepare the views of a frame."""
