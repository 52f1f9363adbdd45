"""The page on which a person reviews and corrects outlines."""
