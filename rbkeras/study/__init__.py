"""The output folder: which files are ours, which are a person's, and what was already done."""
