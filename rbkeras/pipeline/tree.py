"""From a manifest's groups to a fitted decision tree."""

import tempfile
from pathlib import Path

from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.imaging.signature import signature_of
from rbkeras.io.example import Example
from rbkeras.io.files import short_digest
from rbkeras.io.restored import restored_photo
from rbkeras.io.sources import find_sources
from rbkeras.model.bundle import Bundle
from rbkeras.model.tree import read_tree
from rbkeras.pipeline.predict import predict
from rbkeras.study.pictures import read_view
from rbkeras.training.comparison import Comparison, Score
from rbkeras.training.options import TrainOptions
from rbkeras.training.run import Run
from rbkeras.training.tree import fit_tree, to_node, tree_files


def train_tree(options: TrainOptions, corrections: Path | None = None) -> Bundle:
    """The features are predict's own, so the tree learns from what it will be given."""
    run = Run("tree", options)
    sources = find_sources(options.data)
    if len({source.row.group for source in sources} - {None}) < 2:
        raise RbkerasError("The tree needs a manifest whose group column holds at least two of: normal, A, B, C, D, E.")
    with tempfile.TemporaryDirectory() as scratch:
        results = predict(
            options.data, scratch, models=options.start, corrections=corrections, progress=options.progress
        )
        gradable = [restored_photo(photo) for photo in results.photos if photo.features]
        signatures = {photo.name: signature_of(read_view(Path(scratch), photo)) for photo in gradable}
    raise_all(
        "These photos cannot be read:", [f"{p.path}: {p.reason}" for p in results.photos if p.status == "unreadable"]
    )
    usable = [
        (source, photo)
        for source, photo in zip(sources, results.photos, strict=True)
        if source.row.group and photo.features
    ]
    if len(usable) < len(sources):
        options.say(f"Left out {len(sources) - len(usable)} photos that are ungradable or have no group.")
    groups, rows = [str(source.row.group) for source, _ in usable], [photo.features for _, photo in usable]
    digests = [str(photo.pixels) for _, photo in usable]
    split = run.split(
        [Example(source) for source, _ in usable],
        [group != "normal" for group in groups],
        digests,
        [signatures[photo.path] for _, photo in usable],
        short_digest(groups, rows),
    )
    classifier = fit_tree([rows[i] for i in split.train], [groups[i] for i in split.train], options.seed)

    held, scores = sorted({*split.validation, *split.test}), {}
    if held and "tree" in run.base.parts:
        trees = read_tree(run.base.folder / "tree.json"), to_node(classifier)
        before, after = (round(sum(t.decide(rows[i])[0] == groups[i] for i in held) / len(held), 4) for t in trees)
        scores["group_agreement"] = Score("Group agreement", before, after, len(held))
    patients = len({usable[i][0].patient or i for i in held})
    compared = Comparison("tree", len(held), patients, scores, None if scores else "its parent has no tree")
    return run.finish(tree_files(classifier), "Fitted to a manifest's groups.", compared=compared)
