"""Stages that give detections their identities."""
