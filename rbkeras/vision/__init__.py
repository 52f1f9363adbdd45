"""Image algorithms that need no network."""
