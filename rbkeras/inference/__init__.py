"""Model bundles, their runners, and the findings made from their outputs."""
