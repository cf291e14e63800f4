"""Stages that give detections their masks."""
