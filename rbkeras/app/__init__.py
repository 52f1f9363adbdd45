"""The clinic's page over a study folder: its routes, the changes that they make, and the browser's modules."""
