"""From pixels to millimetres to groups."""
