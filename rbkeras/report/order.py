"""The order in which every list shows the eyes."""

from rbkeras.core.photo import FINDINGS
from rbkeras.core.source import GROUPS
from rbkeras.io.schema import EyeResult


def urgency(eye: EyeResult) -> tuple[float, ...]:
    """A sort key: by triage, then by the higher of our group and the clinician's, the finding and the largest tumor."""
    return (
        ("refer", "retake", "clear").index(eye.triage or "retake"),
        -max(GROUPS.index(group or "normal") for group in (eye.group, eye.given_group)),
        -FINDINGS.index(eye.finding or "none"),
        -max((tumor.size.diameter_mm for tumor in eye.tumors), default=0),
    )
