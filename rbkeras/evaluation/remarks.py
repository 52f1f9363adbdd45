"""What an evaluation says beside its figures: where the truth came from, what to bear in mind, and each mistake."""

from collections import Counter
from collections.abc import Sequence

from rbkeras.evaluation.answers import Scored
from rbkeras.io.example import Example

MISTAKES = ("Refused, with a tumor", "Missed tumors", "False alarms")
_FORMATS = {"labelme": "LabelMe files", "coco": "COCO JSON", "voc": "Pascal VOC XML"}


def truth_sources(scored: Sequence[Scored]) -> list[str]:
    counts = Counter(source for item in scored for source in _sources(item.example))
    return [f"{source}, for {count} {'photo' if count == 1 else 'photos'}" for source, count in counts.most_common()]


def _sources(example: Example) -> list[str]:
    document, row, sources = example.document, example.source.row, []
    if document and document.origin:
        state = "that a person has changed or accepted" if document.touched else "that nobody has reviewed"
        sources.append(f"Drafts of rbkeras {document.origin.command} {state}")
    elif document:
        sources.append(_FORMATS[document.format])
    sources += [f"Masks in {mask.file.parent.name}/" for mask in example.masks]
    return sources + [f"The manifest's {column} column" for column in ("finding", "group") if getattr(row, column)]


def cautions(scored: Sequence[Scored]) -> list[str]:
    counted = {
        "NOT A MEASURE OF ACCURACY: the truth of {} photos is a draft that nobody has reviewed.": sum(
            item.example.is_draft for item in scored
        ),
        "In {} photos the truth has only boxes around the tumors, so they enter no Dice and no size.": sum(
            bool(item.observations["tumor_recall"]) and not item.observations["tumor_dice"] for item in scored
        ),
        "{} results were corrected by a person, so this does not measure the models alone.": sum(
            item.photo.corrected for item in scored
        ),
        "{} photos name no patient, so each of their eyes counts as one; intervals may be too narrow.": sum(
            not item.example.source.patient for item in scored
        ),
        "Where the truth has no group column, the true group is the ICRB rules applied to the labels.": sum(
            bool(item.run.settings and item.case.has_tumor and not item.example.source.row.group) for item in scored
        ),
    }
    return [text.format(count) for text, count in counted.items() if count]


def mistake_in(item: Scored) -> tuple[str, str] | None:
    """One of MISTAKES, and what went wrong."""
    case, found = item.case, [row[0] for row in item.observations["tumor_recall"]]
    if case.has_tumor and item.photo.status != "ok":
        return MISTAKES[0], item.photo.reason or ""
    if case.has_tumor and not case.flagged:
        return MISTAKES[1], f"called {case.finding}"
    if not all(found):
        return MISTAKES[1], f"{len(found) - sum(found)} of {len(found)} tumors not marked"
    if case.has_tumor is False and case.flagged:
        return MISTAKES[2], f"called {case.finding}"
    return None
