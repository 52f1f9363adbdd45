"""One photo's finding and group."""

from dataclasses import replace

from rbkeras.core.findings import Findings
from rbkeras.core.results import Finding, Grade, Measurements, PhotoResult
from rbkeras.grading import tree
from rbkeras.grading.features import Seen, feature_vector
from rbkeras.grading.rules import ICRB, apply_rules

LARGE_BLEED_MM2 = 10.0
NOTHING = "no tumor, scar, seeds or large bleed were found"


def grade_photo(photo: PhotoResult, measured: Measurements, grader: tree.Node | None) -> PhotoResult:
    findings = photo.findings
    assert findings is not None
    finding, concerns = _finding(findings, measured)
    features = feature_vector(measured, Seen(bool(findings.disc), bool(findings.fovea), findings.seeds is not None))
    if measured.tumors:
        grade = apply_rules([(photo.path, measured)])
        if grader:
            group, steps = grader.decide(features)
            # Whatever a tree has learnt, a photo with a tumor is never normal.
            if group != "normal":
                grade = Grade(tree.SCHEME, group, ", ".join(steps) or "the tree has a single leaf", photo.path)
        if finding != "tumor":
            grade = replace(grade, rule=f"{concerns[0]}; if it is one, {grade.rule}")
    else:
        grade = Grade(ICRB, "normal" if finding == "none" else None, "; ".join(concerns) or NOTHING)
    return replace(
        photo,
        finding=finding,
        group=grade.group,
        rule=grade.rule,
        could_be=grade.could_be,
        scale=measured.scale,
        disc=findings.disc,
        fovea=findings.fovea,
        fovea_estimate=measured.fovea_estimate,
        tumors=measured.tumors,
        seeds=measured.seeds,
        clouds=measured.clouds,
        boxes=findings.boxes,
        features=features,
    )


def _finding(findings: Findings, measured: Measurements) -> tuple[Finding, list[str]]:
    if findings.tumors and findings.confirmed:
        return "tumor", []
    bleed_mm2 = measured.largest_bleed_mm2
    signs = {
        "there are seeds": bool(measured.seeds),
        "there is a cloud of seeds": bool(measured.clouds),
        f"a large bleed ({bleed_mm2:.0f} mm²) may hide a tumor": bleed_mm2 >= LARGE_BLEED_MM2,
    }
    concerns = [*findings.doubts, *(sign for sign, seen in signs.items() if seen)]
    if concerns:
        return "suspicious", concerns
    return ("scar", ["there is a scar, and no tumor was found"]) if findings.scars else ("none", [])
