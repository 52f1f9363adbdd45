"""Fitting paper 2's decision tree with scikit-learn, storing it as JSON and drawing it."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.random import Generator
from sklearn.tree import DecisionTreeClassifier, plot_tree

from rbkeras.core.geometry import Array
from rbkeras.core.results import Cloud, Measurements, Scale, Seed, Tumor
from rbkeras.drawing.texture import log_uniform
from rbkeras.grading.features import FEATURES, Seen, feature_vector
from rbkeras.grading.rules import apply_rules
from rbkeras.grading.tree import FORMAT, Node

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
    groups = [str(apply_rules([("", measured)]).group) if measured.tumors else "normal" for measured, _ in cases]
    return [feature_vector(*case) for case in cases], groups


def _simulate(rng: Generator) -> tuple[Measurements, Seen]:
    seen = Seen(rng.random() < 0.7, rng.random() < 0.6, True)
    tumors = []
    vessels = rng.uniform(0, 0.1) if rng.random() < 0.8 else None
    for _ in range(rng.choice([0, 1, 1, 1, 2, 3])):
        diameter = log_uniform(rng, 0.5, 21)
        to_disc, to_fovea = (max(0.0, rng.uniform(0, 13) - diameter / 2) if located else None for located in seen[:2])
        area = min(240.0, diameter**2 * rng.uniform(0.45, 0.78))
        tumors.append(Tumor(diameter, area, to_disc, to_fovea, rng.random() < 0.3, 0, 0, 0, 0, False, vessels))
    reach = log_uniform(rng, 0.5, 12)
    seeds = [Seed(0, 0, rng.uniform(0, reach), 0, "undetermined", 1, True) for _ in range(rng.integers(1, 20))]
    measured = Measurements(
        scale=Scale(0.03, "disc", 0.2, ""),
        tumors=tuple(tumors),
        seeds=tuple(seeds) if tumors and rng.random() < 0.3 else (),
        clouds=(Cloud(rng.uniform(8, 90), reach),) if tumors and rng.random() < 0.08 else (),
        tumor_share=min(1.0, sum(tumor.area_mm2 for tumor in tumors) / 245),
        hemorrhage_mm2=rng.uniform(0, 8) * (rng.random() < 0.2),
    )
    return measured, seen
