"""Scale, measurements, grouping rules and change. Pure functions, which touch no file."""
