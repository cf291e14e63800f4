"""Stages that find boxes."""
