"""How pages and the terminal word a result."""

from rbkeras.clinical.given import in_words
from rbkeras.io.schema import EyeResult


def finding_text(finding: str | None) -> str:
    return {"none": "no tumor seen", "other": "other disease", None: "cannot assess"}.get(finding) or str(finding)


def group_text(eye: EyeResult) -> str:
    return eye.group_text + (f" (clinician: {eye.given_group})" if eye.given_group else "")


def given_text(eye: EyeResult) -> str:
    return "; ".join(in_words(*item) for item in eye.given.items())


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}{'' if text.endswith('.') else '.'}"
