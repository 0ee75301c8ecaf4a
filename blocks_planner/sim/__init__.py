"""The PyBullet world, its controller, its camera and its faults."""
