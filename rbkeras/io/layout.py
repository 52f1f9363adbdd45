"""The names in an output folder, which readers must tell from a user's photos."""

MARKER = ".rbkeras"
LABELS_FOLDER = "labels"  # may hold a person's work, so it is never cleared
EVALUATION_FOLDER = "evaluation"
OWNED_FOLDERS = ("masks", "overlays", "views", "montages", "plots")
