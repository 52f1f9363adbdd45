"""From a manifest's groups to a fitted decision tree."""

import tempfile
from pathlib import Path

from rbkeras.core.errors import RbkerasError, raise_all
from rbkeras.io.files import short_digest
from rbkeras.io.sources import find_sources
from rbkeras.model.bundle import Bundle
from rbkeras.pipeline.predict import predict
from rbkeras.training.run import Run, TrainOptions
from rbkeras.training.tree import fit_tree, to_node, tree_files


def train_tree(options: TrainOptions, corrections: Path | None = None) -> Bundle:
    """The features are predict's own, so the tree learns from what it will be given."""
    run = Run("tree", options)
    run.parent = None  # a tree is always fitted anew
    sources = find_sources(options.data)
    if len({source.row.group for source in sources} - {None}) < 2:
        raise RbkerasError("The tree needs a manifest whose group column holds at least two of: normal, A, B, C, D, E.")
    with tempfile.TemporaryDirectory() as scratch:
        results = predict(options.data, scratch, models=options.start, corrections=corrections)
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
        [source for source, _ in usable], [g != "normal" for g in groups], digests, {}, short_digest(groups, rows)
    )

    classifier = fit_tree([rows[i] for i in split.train], [groups[i] for i in split.train], options.seed)
    note = "Fitted to a manifest's groups."
    if held := sorted({*split.validation, *split.test}):
        root = to_node(classifier)
        agreed = sum(root.decide(rows[i])[0] == groups[i] for i in held)
        note += f" It gives the manifest's group on {agreed} of {len(held)} photos of held-out patients."
    options.say(note)
    return run.finish(tree_files(classifier), note)
