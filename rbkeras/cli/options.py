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
