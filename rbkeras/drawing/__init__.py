"""Drawn eyes, lesions and camera faults, for training, the demo and tests."""
