"""Reading and writing files: photos, manifests, labels and results."""

from rbkeras.io.windows import allow_long_paths

allow_long_paths()
