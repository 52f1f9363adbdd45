"""The names in an output folder, which readers must tell from a user's photos."""

MARKER = ".rbkeras"
LABELS_FOLDER = "labels"  # may hold a person's work, so it is never cleared
PHOTOS_FOLDER, NOTES_FOLDER = "photos", "notes"  # imported copies, and signed notes
MANIFEST, HISTORY = "manifest.csv", "history.jsonl"
COCO_FILE = "annotations/instances_default.json"  # where CVAT looks for it
EVALUATION_FOLDER = "evaluation"
OWNED_FOLDERS = ("masks", "overlays", "views", "montages", "plots", "pages", "children")
# Each job writes its own JSON last, so a folder without it is unfinished.
JOB_FILES = ("results.json", "compare.json", "evaluation.json")
SUMMARIES = (*JOB_FILES, "photos.csv", "eyes.csv", "tumors.csv", "measures.csv", "report.html", "timeline.html")
