"""The commands that hand results and networks to other tools."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from rbkeras.cli.console import job, progress_bar, say
from rbkeras.cli.options import Models, Out


def convert(
    results: Annotated[Path, Argument(help="A study, or the output of predict. For COCO, also of label or segment.")],
    to: Annotated[Literal["coco", "dicom"], Option(help="COCO JSON, or DICOM Segmentations and notes.")],
    out: Out,
) -> None:
    """Write outlines for CVAT, or outlines and notes for a PACS."""
    with progress_bar() as progress:
        from rbkeras.pipeline.convert import convert as run

        converted = run(results, to, out, progress=progress)
    for note in converted.notes:
        say(note)
    say(f"Wrote {converted.files[0]}" if to == "coco" else f"Wrote {len(converted.files)} files to {out}")


def export(out: Out, models: Models = None) -> None:
    """Write the networks as SavedModels for TF Serving."""
    say("Loading TensorFlow to export the networks.")
    with job():
        from rbkeras.pipeline.train import export as run

        version = run(out, models=models)
    say(f"Wrote version {version} of each network, and {out / 'models.config'}")
