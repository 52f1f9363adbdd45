"""The types that every other package speaks, with settings and errors."""
