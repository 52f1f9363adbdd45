"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Photos = Annotated[
    list[Path], Argument(metavar="PHOTOS...", help="Photos, folders of photos, or a manifest CSV.", readable=False)
]
Out = Annotated[Path, Option("--out", "-o", metavar="DIR", help="The folder to write to.")]
Models = Annotated[
    Path | None, Option(metavar="DIR", help="A bundle from `rbkeras train`, in place of the shipped one.")
]
Server = Annotated[str | None, Option(metavar="URL", help="Run the networks on this TF Serving REST address.")]
Anonymize = Annotated[bool, Option("--anonymize", help="Replace file and eye names. The key is written beside DIR.")]
FieldMm = Annotated[float, Option(help="The field's width, for photos without an optic disc.")]
Port = Annotated[int | None, Option(min=0, max=65535, help="By default 8731 if that is free; 0 takes any free port.")]
Browser = Annotated[bool, Option(help="Open the page in a browser.")]
EyePerFolder = Annotated[bool, Option("--eye-per-folder", help="Each folder holds one eye at one exam.")]

Data = Annotated[list[Path], Argument(metavar="DATA...", help="Manifests, or folders of photos with labels.")]
Classes = Annotated[
    Path | None,
    Option(metavar="CSV", help="A class list that adds, maps or ignores labels. By default, DATA's classes.csv."),
]
Steps = Annotated[int | None, Option(min=1, help="Training steps. By default they follow the number of photos.")]
BatchSize = Annotated[int | None, Option(help="Pictures in each step.")]
LearningRate = Annotated[float | None, Option(help="The peak of the schedule.")]
Seed = Annotated[int, Option(min=0, max=2**31 - 1, help="Seeds the split, the weights and the pictures.")]
By = Annotated[list[str] | None, Option(metavar="COLUMN", help="Also measure for each value of this manifest column.")]
