"""How pages and the terminal word a result."""

from rbkeras.clinical.given import in_words
from rbkeras.core.lesion import REGRESSION_TYPES
from rbkeras.core.source import Side
from rbkeras.io.schema import EyeResult, EyeTumor


def finding_text(finding: str | None) -> str:
    return {"none": "no tumor seen", "other": "other disease", None: "cannot assess"}.get(finding) or str(finding)


def group_text(eye: EyeResult) -> str:
    return eye.group_text + (f" (clinician: {eye.given_group})" if eye.given_group else "")


def scheme_text(eye: EyeResult) -> str:
    """Only a group from A to E belongs to a scheme."""
    return "" if eye.group in (None, "normal") else eye.scheme


def eye_warnings(eye: EyeResult) -> list[str]:
    return list(filter(None, (eye.side_warning, *eye.retake, *eye.notes)))


def tumor_tag(name: str, sure: bool, diameter_mm: float, is_cut: bool) -> str:
    """What a picture says beside a tumor."""
    return f"{name}{'' if sure else '?'} {'≥ ' if is_cut else ''}{diameter_mm:.1f} mm"


def given_text(eye: EyeResult) -> str:
    return "; ".join(in_words(*item) for item in eye.given.items())


def eye_title(side: Side | None) -> str:
    return {"right": "Right eye (OD)", "left": "Left eye (OS)", None: "Side not given"}[side]


def place_text(eye: EyeResult, name: str) -> str:
    """Where the chart has a lesion, and its size, in disc diameters."""
    for mark in eye.chart.marks if eye.chart else ():
        if mark.name == name:
            place = (
                f"{mark.clock_hour} o'clock, {mark.from_fovea_dd:g} DD out"
                if mark.from_fovea_dd >= 0.5
                else "at the fovea"
            )
            return f"{place}; {mark.size_dd:g} DD wide"
    return ""


def verdict_text(eye: EyeResult) -> str:
    if eye.group in (None, "normal"):
        return sentence(finding_text(eye.finding if eye.group or eye.finding != "none" else None))[:-1]
    return f"{'At least group' if eye.at_least else 'Group'} {eye.group}"


def length_text(mm: float | None, error_mm: float | None, cut: bool = False) -> str:
    """With its likely range."""
    if mm is None:
        return "unknown"
    return range_text(mm, max(0, mm - (error_mm or 0)), mm + (error_mm or 0), cut)


def range_text(value: float, low: float, high: float, cut: bool = False) -> str:
    return f"≥ {value:.1f} ({low:.1f} or more)" if cut else f"{value:.1f} ({low:.1f} to {high:.1f})"


def tumor_texts(tumor: EyeTumor) -> dict[str, str]:
    """One tumor's row. Lengths are in mm, and the area in mm²."""
    size, regression = tumor.size, tumor.regression_type
    to_fovea = length_text(size.to_fovea_mm, size.to_fovea_error_mm)
    area_range = size.area_range_mm2 or (
        max(0, size.area_mm2 - size.area_error_mm2),
        size.area_mm2 + size.area_error_mm2,
    )
    return {
        "name": size.name if size.sure else f"{size.name}?",
        "diameter": length_text(size.diameter_mm, size.diameter_error_mm, size.cut_by_field),
        "area": range_text(size.area_mm2, *area_range, size.cut_by_field),
        "to_disc": length_text(size.to_disc_mm, size.to_disc_error_mm),
        "to_fovea": f"{to_fovea}, estimated" if size.fovea_estimated else to_fovea,
        "thickness": "" if tumor.thickness_mm is None else f"{tumor.thickness_mm:g}",
        "regression": "" if regression is None else f"{regression}, {REGRESSION_TYPES[regression]}",
    }


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}{'' if text.endswith('.') else '.'}"
