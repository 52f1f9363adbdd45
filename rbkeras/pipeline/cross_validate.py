"""Folds by patient, a training for each, thresholds fitted to the other folds, and one pooled evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rbkeras.core.errors import RbkerasError
from rbkeras.core.geometry import VIEW_SIZE
from rbkeras.core.thresholds import Thresholds
from rbkeras.io.files import check_folder, read_json, short_digest, write_json
from rbkeras.io.layout import EVALUATION_FOLDER
from rbkeras.model.bundle import CARD, Bundle, load_bundle
from rbkeras.model.screening import Screener
from rbkeras.pipeline.batch import Paths, as_paths
from rbkeras.pipeline.evaluate import Evaluation, evaluate, subgroup_columns
from rbkeras.pipeline.predict import predict
from rbkeras.pipeline.train import AFRESH, train_network
from rbkeras.training.calibration import calibrated
from rbkeras.training.dataset import load_dataset
from rbkeras.training.held_out import HeldOut, observe
from rbkeras.training.item import Item
from rbkeras.training.options import TrainOptions
from rbkeras.training.split import deal_folds, originals, write_manifest

FORMAT = 1
PLAN = "cross-validation.json"
# The detector comes after the refiner, which gives it the discs that some photos lack.
NETWORKS = ("refiner", "quality", "vessels", "seeds", "detector")
_TRUTH_COLUMNS = ("group", "group_reason", "finding", "tumor", "blood")
_MOST_HELD_OUT = 1200  # photos in memory for calibration, over all folds


@dataclass(frozen=True)
class CrossValidation:
    evaluation: Evaluation
    bundles: dict[str, Bundle]  # by fold
    results: dict[str, Path]
    held_out: dict[str, list[HeldOut]]


def cross_validate(
    data: Paths,
    out: str | Path,
    *,
    start: str | Path | None = None,
    parts: Sequence[str] = (),
    folds: int | None = None,
    vessel_data: Paths = (),
    classes: str | Path | None = None,
    by: Sequence[str] = (),
    **options: Any,
) -> CrossValidation:
    """As `rbkeras cross-validate`. `options` are those of `TrainOptions`. A network finished in `out` is kept."""
    out, afresh, more = Path(out), start == AFRESH, as_paths(vessel_data)
    check_folder(out)
    if unknown := set(parts).difference(NETWORKS):
        raise RbkerasError(f"The part is {unknown.pop()!r}; choose among {', '.join(NETWORKS)}.")
    base = load_bundle(None if afresh or not start else Path(start))
    shared = TrainOptions(as_paths(data), out, afresh=afresh, classes=Path(classes) if classes else None, **options)
    dataset = load_dataset(shared, VIEW_SIZE, Screener(base))
    for note in dataset.notes:
        shared.say(note)
    subgroup_columns(by, [item.example for item in dataset.items])  # refuses a wrong one now, not after the training
    items, members = dataset.items, _folds(dataset.items, folds, shared)
    has_vessels = bool(more) or any(item.used & {"vessels", "hemorrhage"} for item in items)
    wanted = parts or ([name for name in NETWORKS if has_vessels or name != "vessels"] if afresh else ["refiner"])
    parts = [name for name in NETWORKS if name in wanted]
    kept = _kept_parts(base, parts, items, shared)

    dealt = {(i.example.source.file, i.example.source.frame): fold for fold, own in members.items() for i in own}
    labels = [(item.digest, short_digest(item.packed_kinds.content), item.seeds) for item in items]
    choices = shared.steps, shared.seed, shared.batch_size, shared.learning_rate, [path.name for path in more]
    _claim(out, short_digest(labels, list(dealt.values()), afresh or base.id, parts, choices), members)
    first = starting_bundle(base, kept, out / "start", afresh)
    shared = replace(shared, folds=dealt, cache=out / "features")
    bundles = {
        fold: train_networks(parts, first, replace(shared, out=out / f"fold-{fold}", fold=fold), more)
        for fold in members
    }
    held_out = _held_out(bundles, members, shared)
    for fold in members:
        shared.say(f"Fitting the thresholds of fold {fold} to the other folds.")
        bundles[fold] = calibrated(bundles[fold], [p for other in members if other != fold for p in held_out[other]])
        bundles[fold].save()
    results = {fold: _predicted(bundles[fold], members[fold], out / f"fold-{fold}", shared) for fold in members}
    evaluation = evaluate(
        list(results.values()), shared.data, out / EVALUATION_FOLDER, by=by, classes=classes, progress=shared.progress
    )
    return CrossValidation(evaluation, bundles, results, held_out)


def _folds(items: Sequence[Item], count: int | None, options: TrainOptions) -> dict[str, list[Item]]:
    """The manifest's own, unless a number is asked for. A photo without a fold is then always trained on."""
    sources = [item.example.source for item in items]
    folds: Sequence[str | None] = [source.row.fold for source in sources]
    if count is not None and count < 2:
        raise RbkerasError(f"The number of folds is {count}; give 2 or more.")
    if count or len(set(folds) - {None}) < 2:
        original = originals(sources, [item.signature for item in items])
        folds, note = deal_folds(sources, [item.sickness for item in items], original, count or 3, options.seed)
        if note:
            options.say(note)
    names = sorted({fold for fold in folds if fold})
    if unsafe := [name for name in names if not name.replace("-", "").replace("_", "").isalnum()]:
        raise RbkerasError(f"A fold is called {unsafe[0]!r}. Use letters and digits, as it names a folder.")
    return {name: [item for item, fold in zip(items, folds, strict=True) if fold == name] for name in names}


def _kept_parts(base: Bundle, trained: Sequence[str], items: Sequence[Item], options: TrainOptions) -> list[str]:
    """The parts that every fold starts with. None may have seen any of the photos."""
    photos = [item.digest for item in items], [item.signature for item in items]
    kept = [name for name in base.parts if not (options.afresh and name in (*trained, "paper"))]
    seen = [name for name in kept if base.has_seen(name, *photos)]
    if seen and (not options.afresh or "refiner" in seen):
        raise RbkerasError(
            f"The {seen[0]} that each fold would start from was trained on some of these photos, so none could be "
            "scored as unseen. Train every network anew, with --from imagenet."
        )
    for name in seen:
        options.say(f"The folds go without the {name} network, which has seen some of these photos.")
    return [name for name in kept if name not in seen]


def _claim(out: Path, identity: str, members: Mapping[str, Sequence[Item]]) -> None:
    file = out / PLAN
    if not file.exists() and (taken := [path.name for name in ("fold-*", "start") for path in out.glob(name)]):
        raise RbkerasError(f"{out} already holds {taken[0]}, not from rbkeras. Name another folder.")
    if file.exists() and read_json(file).get("identity") != identity:
        raise RbkerasError(f"{out} holds a cross-validation with other data or options. Name another folder.")
    folds = {fold: [item.example.source.name for item in items] for fold, items in members.items()}
    write_json(file, {"format": FORMAT, "identity": identity, "folds": folds})


def starting_bundle(base: Bundle, parts: Sequence[str], folder: Path, afresh: bool) -> Bundle:
    bundle = Bundle(folder, {}, Thresholds() if afresh else base.thresholds, {}, {} if afresh else base.calibration)
    for name in parts:
        bundle = bundle.with_part(name, base.parts[name], base.contents(name))
    bundle.save()
    return bundle


def train_networks(parts: Sequence[str], first: Bundle, options: TrainOptions, vessel_data: Sequence[Path]) -> Bundle:
    """One after another, each into a folder of its own, and then into one bundle that is not yet calibrated."""
    bundle, start = starting_bundle(first, list(first.parts), options.out / "bundle", False), first.folder
    for name in parts:
        folder, data = options.out / name, [*options.data, *(vessel_data if name == "vessels" else ())]
        if not (folder / CARD).exists():
            options.say(f"{options.out.name.capitalize()}: the {name}.")
            train_network(name, replace(options, data=data, out=folder, start=start, measure=False))
        trained, start = load_bundle(folder), folder
        for part in {name, "encoder"}.intersection(trained.parts):
            bundle = bundle.with_part(part, trained.parts[part], trained.contents(part))
    bundle.save()
    return bundle


def _held_out(
    bundles: Mapping[str, Bundle], members: Mapping[str, Sequence[Item]], options: TrainOptions
) -> dict[str, list[HeldOut]]:
    reviewed = {fold: [item.example for item in own if not item.example.is_draft] for fold, own in members.items()}
    most = _MOST_HELD_OUT // len(members)
    return {fold: observe(bundles[fold], examples, options.progress, most) for fold, examples in reviewed.items()}


def _predicted(bundle: Bundle, items: Sequence[Item], folder: Path, options: TrainOptions) -> Path:
    """The manifest that `predict` is given does not hold the answers."""
    sources = [item.example.source for item in items]
    cells = [{name: text for name, text in s.row.cells.items() if name not in _TRUTH_COLUMNS} for s in sources]
    blind = [replace(s, row=replace(s.row, cells=own)) for s, own in zip(sources, cells, strict=True)]
    write_manifest(blind, [None] * len(blind), folder / "photos.csv")
    predict(folder / "photos.csv", folder / "results", models=bundle.folder, progress=options.progress)
    return folder / "results"
