"""treatments.csv: what each child was given, and when."""

from dataclasses import dataclass
from pathlib import Path

from rbkeras.core.source import Side
from rbkeras.io import dates
from rbkeras.io.columns import column_names
from rbkeras.io.words import plain, side_named
from rbkeras.study.sheet import Cells, Sheet

TREATMENTS = "treatments.csv"
USUAL_TREATMENTS = (
    "laser",
    "cryotherapy",
    "intravenous chemotherapy",
    "intra-arterial chemotherapy",
    "intravitreal chemotherapy",
    "plaque brachytherapy",
    "external beam radiotherapy",
    "enucleation",
)


@dataclass(frozen=True)
class Treatment:
    patient: str
    side: Side | None  # None for both eyes, or for the whole child
    date: str
    treatment: str
    tumor: str = ""
    remark: str = ""

    @property
    def text(self) -> str:
        target = ", ".join(filter(None, (f"{self.side} eye" if self.side else "both eyes", self.tumor)))
        text = f"{self.date}: {self.treatment} ({target})"
        return f"{text}; {self.remark}" if self.remark else text


def treatments_sheet(folder: Path) -> Sheet:
    return Sheet(folder / TREATMENTS, "treatment", column_names)


def read_treatments(folder: Path) -> list[Treatment]:
    """In the order of the file's rows."""
    sheet = treatments_sheet(folder)
    day_first = dates.shared_order(map(_date_cell, sheet.rows))
    return sheet.parsed(lambda row: parse_treatment(row, day_first))


def _date_cell(row: Cells) -> str:
    return row.get("date") or row.get("exam", "")


def parse_treatment(row: Cells, day_first: bool | None = None) -> Treatment:
    if not (row.get("patient") and row.get("treatment")):
        raise ValueError("a treatment needs a patient and a name")
    if (day := dates.day_in(dates.normalised(_date_cell(row), day_first))) is None:
        raise ValueError(f"the date is {_date_cell(row)!r}; write it as 2026-01-25")
    side = row.get("side") or row.get("eye", "")
    if not side_named(side) and plain(side) not in ("", "both", "both_eyes", "ou", "systemic"):
        raise ValueError(f"the side is {side!r}; write right, left or both")
    return Treatment(
        row["patient"], side_named(side), day, row["treatment"], row.get("tumor", ""), row.get("remark", "")
    )
