"""Reading and writing files: photos, manifests, labels and results."""
