"""Simulated mice in a cage and people in a park, seen by a frame camera and an event camera."""

from recordings.simulation.datasets import simulate_dataset
from recordings.simulation.scene import Scene, random_scene, record

__all__ = ["Scene", "random_scene", "record", "simulate_dataset"]
