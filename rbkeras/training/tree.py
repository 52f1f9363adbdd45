"""Fitting paper 2's decision tree with scikit-learn, storing it as JSON and drawing it."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.random import Generator
from sklearn.tree import DecisionTreeClassifier, plot_tree

from rbkeras.clinical.features import FEATURES, feature_vector
from rbkeras.clinical.rules import apply_rules
from rbkeras.clinical.tree import Node
from rbkeras.core.geometry import Array, Circle, Placement, Point
from rbkeras.core.lesion import Length, Lesion, Size
from rbkeras.core.photo import Frame, Photo
from rbkeras.core.source import Source
from rbkeras.drawing.texture import log_uniform
from rbkeras.model.tree import FORMAT

Features = Mapping[str, float | None]
SIMULATED = "Fitted to the groups that the ICRB rules give simulated findings. No clinician's group went into it."


def as_matrix(rows: Sequence[Features]) -> Array:
    return np.array([[row[name] for name in FEATURES] for row in rows], float)


def fit_tree(rows: Sequence[Features], groups: Sequence[str], seed: int) -> DecisionTreeClassifier:
    """Small enough to read. Rare groups weigh as much as common ones."""
    tree = DecisionTreeClassifier(
        max_leaf_nodes=16, min_impurity_decrease=1e-3, class_weight="balanced", random_state=seed
    )
    return tree.fit(as_matrix(rows), groups)


def to_node(classifier: DecisionTreeClassifier, index: int = 0) -> Node:
    tree = classifier.tree_
    if tree.children_left[index] < 0:
        return Node(str(classifier.classes_[tree.value[index].argmax()]))
    return Node(
        feature=list(FEATURES)[tree.feature[index]],
        threshold=float(tree.threshold[index]) if np.isfinite(tree.threshold[index]) else None,
        unknown_goes_low=bool(tree.missing_go_to_left[index]),
        low=to_node(classifier, tree.children_left[index]),
        high=to_node(classifier, tree.children_right[index]),
    )


def tree_files(classifier: DecisionTreeClassifier) -> dict[str, bytes]:
    figure = Figure(
        figsize=(4 + 1.1 * classifier.get_n_leaves(), 2 + 1.1 * classifier.get_depth()), layout="constrained"
    )
    FigureCanvasAgg(figure)  # plot_tree measures its text
    names = [str(group) for group in classifier.classes_]
    boxes = plot_tree(
        classifier,
        feature_names=list(FEATURES),
        class_names=names,
        label="none",
        impurity=False,
        filled=True,
        ax=figure.subplots(),
        fontsize=10,
        precision=2,
    )
    for box in boxes:  # a question or a group, without the counts
        lines = box.get_text().split("\n")
        box.set_text(lines[0].replace("<= inf", "is known") if "<=" in lines[0] else lines[-1])
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=80)
    return {
        "tree.json": json.dumps({"format": FORMAT, "root": asdict(to_node(classifier))}, indent=1).encode(),
        "tree.png": picture.getvalue(),
    }


def simulated(count: int, seed: int) -> tuple[list[Features], list[str]]:
    """Feature vectors of made-up findings, and the groups that the rules give them."""
    rng = np.random.default_rng(seed)
    cases = [_simulate(rng) for _ in range(count)]
    groups = [str(apply_rules([photo]).group) if photo.tumors else "normal" for photo in cases]
    return [feature_vector(photo) for photo in cases], groups


def _simulate(rng: Generator) -> Photo:
    """A measured photo. Its pixels are square millimetres."""
    has_disc, has_fovea = rng.random() < 0.7, rng.random() < 0.6
    vessels = rng.uniform(0, 0.1) if rng.random() < 0.8 else None

    def lesion(label: str, diameter_mm: float, area_mm2: float, **distances_mm: float | None) -> Lesion:
        distances = {name: None if mm is None else Length(max(0.0, mm)) for name, mm in distances_mm.items()}
        size = Size(Length(diameter_mm), area_mm2, **distances)  # type: ignore[arg-type]
        return Lesion(label, (), area_mm2, vessel_share=vessels, size=size)

    lesions = []
    for _ in range(rng.choice([0, 1, 1, 1, 2, 3])):
        diameter_mm = log_uniform(rng, 0.5, 21)
        to_disc, to_fovea = (rng.uniform(0, 13) - diameter_mm / 2 if seen else None for seen in (has_disc, has_fovea))
        area_mm2 = min(240.0, diameter_mm**2 * rng.uniform(0.45, 0.78))
        lesions.append(lesion("tumor", diameter_mm, area_mm2, to_disc=to_disc, to_fovea=to_fovea))
    reach_mm = log_uniform(rng, 0.5, 12)
    if lesions and rng.random() < 0.3:
        lesions += [lesion("seed", 0.2, 0.03, to_tumor=rng.uniform(0, reach_mm)) for _ in range(rng.integers(1, 20))]
    if lesions and rng.random() < 0.08:
        lesions.append(lesion("seed_cloud", 5, rng.uniform(8, 90), to_tumor=reach_mm))
    if rng.random() < 0.2:
        lesions.append(lesion("hemorrhage", 1, rng.uniform(0, 8)))
    field, tumor_mm2 = Circle(0, 0, 19), sum(each.area_px for each in lesions if each.label == "tumor")
    return Photo(
        Source(Path(), ""),
        frame=Frame(Placement(19, 19, 1, 0, 0), field, (), max(245, tumor_mm2)),
        lesions=tuple(lesions),
        disc=field if has_disc else None,
        fovea=Point(0, 0) if has_fovea else None,
        searched_for_seeds=True,
    )
