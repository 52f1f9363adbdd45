"""Training pictures: real photos, moved and relit, with lesions drawn or pasted on them.

Everything comes from the items given, so nothing of a held-out patient can enter.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from rbkeras.core.geometry import Array, Size, resized
from rbkeras.core.labels import OUTLINED
from rbkeras.drawing import artefacts, lesions, scars, tumors
from rbkeras.drawing.camera import expose
from rbkeras.drawing.fundus import any_healthy_eye
from rbkeras.drawing.scene import Kind, Scene, kind_mask, mark_border
from rbkeras.drawing.texture import log_uniform
from rbkeras.training.cutouts import cut_out, paste
from rbkeras.training.item import Item
from rbkeras.training.lens import Shot, any_shot, plain_shot

_LIGHT_SIZE = (24, 18)
_MAX_CUTOUT_PHOTOS, _KEPT_LIGHTS = 1000, 5000
_LESIONS = {  # how often, and the range of the radius in mm
    "spot": (0.19, (0.25, 3.6)),
    "dome": (0.11, (0.6, 6.5)),
    "calcified": (0.10, (0.5, 5.5)),
    "fragments": (0.07, (0.7, 2.4)),
    "regressing": (0.06, (1.2, 5.0)),
    "scar": (0.09, (0.7, 7.0)),
    "treated": (0.14, (1.3, 7.5)),
    "touching": (0.06, (0.9, 3.5)),
    "real tumor": (0.09, (0.6, 6.5)),
    "real scar": (0.09, (0.7, 7.0)),
}
_SCARS = (scars.scar, scars.burns, scars.frayed, scars.laser)


@dataclass(frozen=True, eq=False)
class Sample:
    """A training picture. `item` is the photo under it, as `shot` shows it; a drawn eye has neither."""

    rgb: Array
    scene: Scene
    item: Item | None = None
    shot: Shot | None = None

    @property
    def covers(self) -> frozenset[str]:
        return self.item.covers if self.item else OUTLINED


def untouched(item: Item, size: Size) -> Sample:
    shot = plain_shot(item, size)
    return Sample(resized(item.rgb, size), shot.scene(item), item, shot)


class Synthesizer:
    def __init__(
        self, items: Sequence[Item], size: Size, patient_share: float = 0.24, narrow_share: float = 0.25
    ) -> None:
        self._size, self._narrow_share = size, narrow_share
        items = [item for item in items if item.finding != "ungradable"] or items
        self._patients = [item for item in items if item.has_lesion and not item.has_other_disease]
        healthy = [item for item in items if not item.has_lesion]
        diseased = [item for item in items if item.has_other_disease]
        pools = [
            (patient_share, self._patients),
            (0.24, [item for item in healthy if not item.finding]),
            (0.10, [item for item in healthy if "disc" in item.used and not item.finding]),
            (0.15, [item for item in healthy if item.finding]),
            (0.11, [item for item in diseased if item.example.masks or item.example.document]),
            (0.16, [item for item in diseased if not (item.example.masks or item.example.document)]),
        ]
        # Patients with many near-identical photos must not drown the others.
        photos = Counter(item.example.source.patient or id(item) for item in items)
        self._weight = {item: photos[item.example.source.patient or id(item)] ** -0.5 for item in items}
        self._pools = [self._picker(pool) for _, pool in pools if pool]
        self._pool_odds = _odds([share for share, pool in pools if pool])
        self._any_patient, self._light = self._picker(self._patients), lru_cache(_KEPT_LIGHTS)(_light)
        sources = [item for item in (*self._patients, *diseased) if not item.boxed][:_MAX_CUTOUT_PHOTOS]
        cutouts = [cutout for item in sources for cutout in cut_out(item)]
        self._cutouts = {
            "real tumor": [cutout for cutout in cutouts if cutout.has_tumor],
            "real scar": [cutout for cutout in cutouts if not cutout.has_tumor],
        }

    def sample(self, rng: Generator) -> Sample:
        plain = self.background(rng)
        scene, sick = plain.scene, bool(plain.item and plain.item.has_lesion)
        for artefact, chance in (
            (artefacts.mottling, 0.15),
            (artefacts.sheen, 0.25),
            (artefacts.pale, 0 if sick else 0.14),
        ):
            if rng.random() < chance:
                artefact(rng, scene)
        if rng.random() < (0.33 if sick else 0.58):
            self._add_disease(rng, scene, sick)
        for artefact, chance in ((artefacts.bright_disc, 0.25), (artefacts.glare, 0.2)):
            if rng.random() < chance:
                artefact(rng, scene)
        return replace(plain, rgb=expose(rng, scene))

    def background(self, rng: Generator) -> Sample:
        """A photo before anything is drawn on it."""
        if rng.random() < 0.04:
            scene = any_healthy_eye(rng, self._size)
            return Sample(scene.rgb, scene)
        item = self._pools[rng.choice(len(self._pools), p=self._pool_odds)](rng)
        filled = np.mean(item.kinds[::8, ::8] == Kind.TUMOR) > 0.3
        shot = any_shot(rng, item, self._size, narrow=rng.random() < self._narrow_share and not filled)
        scene = shot.scene(item)
        # Other photos often take a patient's light, so that a hospital's colours give nothing away.
        if self._patients and (item.has_other_disease or not item.has_lesion) and rng.random() < 0.45:
            donor = self._light(self._any_patient(rng))[:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
            scene.rgb *= shot.coarse(np.clip(donor / self._light(item), 0.25, 3.0), item)
        return Sample(scene.rgb, scene, item, shot)

    def _picker(self, items: Sequence[Item]) -> Callable[[Generator], Item]:
        odds = _odds([self._weight[item] for item in items])
        return lambda rng: items[rng.choice(len(items), p=odds)]

    def _add_disease(self, rng: Generator, scene: Scene, sick: bool) -> None:
        mm = min(scene.px_per_mm, self._size[0] / 15)
        # Through a narrow lens these two would be a blank frame, which must not be taught as tumor.
        stage = 1.0 if sick or scene.px_per_mm > 1.25 * mm else rng.random() * 0.8
        if stage < 0.1:
            tumors.filling(rng, scene)
        elif stage < 0.2:  # a large tumor that seeds the vitreous
            centre = scene.spot(rng)
            tumors.veiled(rng, scene, centre, mm * rng.uniform(3, 6.5))
            lesions.cloud(rng, scene, centre + rng.normal(0, 3 * mm, 2), mm * rng.uniform(5, 12))
        else:
            for _ in range(1 if sick else rng.choice([1, 1, 1, 2, 2, 3])):
                self.add_lesion(rng, scene)
        if rng.random() < 0.16:
            lesions.bleed(rng, scene, scene.spot(rng), mm * rng.uniform(0.5, 5))
            if rng.random() < 0.4:  # blood in the vitreous turns everything orange
                scene.rgb *= np.array([1.15, rng.uniform(0.75, 0.95), rng.uniform(0.45, 0.8)], np.float32)
        if rng.random() < 0.07:
            lesions.cloud(rng, scene, scene.spot(rng), mm * rng.uniform(2, 8))
        for _ in range(rng.integers(3, 20) if rng.random() < 0.2 else 0):
            lesions.seed(rng, scene, scene.spot(rng), "vitreous_seed")

    def add_lesion(self, rng: Generator, scene: Scene) -> None:
        mm = scene.px_per_mm
        kind = rng.choice(list(_LESIONS), p=[share for share, _ in _LESIONS.values()])
        if cutouts := self._cutouts.get(kind):
            odds = _odds([self._weight[cutout.item] * cutout.radius_px**0.5 for cutout in cutouts])
            paste(rng, scene, cutouts[rng.choice(len(cutouts), p=odds)])
            return
        if kind == "touching":
            _touching(rng, scene)
            return
        kind = {"real tumor": "dome", "real scar": "scar"}.get(kind, kind)
        span_mm = _LESIONS[kind][1]
        radius_px = mm * max(log_uniform(rng, *span_mm) for _ in range(1 + (rng.random() < 0.5)))
        radius_px = min(radius_px, 0.3 * self._size[0])
        centre = scene.spot(rng, radius_px * 1.1 if rng.random() < 0.85 else 0)
        if kind == "spot" and rng.random() < 0.25:  # an infant's first tumors lie near the disc, and often in its glow
            centre = scene.beside_disc(rng, radius_px + mm * rng.uniform(0.6, 2))
        if kind in ("scar", "treated"):
            draw = _SCARS[rng.choice(4, p=(0.25, 0.25, 0.25, 0.25) if kind == "scar" else (0.25, 0.5, 0.15, 0.1))]
            if radius_px < 1.5 * mm:  # with no room for seams, a white burn would look like a small tumor
                draw = scars.frayed if draw is scars.burns else draw
            draw(rng, scene, centre, radius_px)
            if kind == "scar":
                return
            if draw is scars.burns and rng.random() < 0.75:
                tumors.remnant(rng, scene, centre, float(np.clip(radius_px * rng.uniform(0.35, 0.7), 0.5 * mm, 3 * mm)))
                return
            kind = rng.choice(["calcified", "dome"])
            centre = centre + rng.normal(0, 0.3 * radius_px, 2)
            radius_px = float(np.clip(radius_px * log_uniform(rng, 0.12, 0.7), 0.5 * mm, 3 * mm))
        if kind in ("calcified", "fragments"):
            for crumb in rng.normal(centre, radius_px + 1.5 * mm, (rng.integers(40) if rng.random() < 0.45 else 0, 2)):
                lesions.seed(rng, scene, crumb, "subretinal_seed")
            (tumors.calcified if kind == "calcified" else tumors.fragments)(rng, scene, centre, radius_px)
            for beside in rng.normal(centre, radius_px + 2 * mm, (rng.integers(3) * (kind == "fragments"), 2)):
                tumors.fragments(rng, scene, beside, mm * rng.uniform(0.5, 1.2))
        elif kind == "regressing":
            tumors.regressing(rng, scene, centre, radius_px)
        else:
            tumors.dome(rng, scene, centre, radius_px, translucent=kind == "spot" or rng.random() < 0.1)


def _touching(rng: Generator, scene: Scene) -> None:
    """Two tumors that have grown into each other."""
    radii_px = [min(scene.px_per_mm * log_uniform(rng, 0.9, 3.5), len(scene.kinds) / 4) for _ in range(2)]
    first, angle = scene.spot(rng, radii_px[0]), rng.uniform(0, 2 * np.pi)
    second = first + sum(radii_px) * rng.uniform(0.7, 0.95) * np.array([np.cos(angle), np.sin(angle)])
    masks = []
    for centre, radius_px in zip((first, second), radii_px, strict=True):
        layer = replace(scene, kinds=np.zeros_like(scene.kinds))
        if rng.random() < 0.2:
            tumors.calcified(rng, layer, centre, radius_px)
        else:
            tumors.dome(rng, layer, centre, radius_px, translucent=rng.random() < 0.2, plain=rng.random() < 0.4)
        masks.append(layer.mask(Kind.TUMOR))
        scene.kinds[masks[-1] > 0] = Kind.TUMOR
    mark_border(scene.kinds, *masks)


def _odds(weights: Sequence[float]) -> Array:
    return np.array(weights) / sum(weights)


def _light(item: Item) -> Array:
    """A photo's smooth illumination, with its lesions left out."""
    weight = (kind_mask(item.kinds, Kind.RETINA, Kind.UNOUTLINED) & item.retina > 0) + np.float32(1e-4) * (
        item.retina > 0
    )
    weighted = np.dstack([item.rgb * weight[..., None], weight]).astype(np.float32)
    small = cv2.resize(weighted, _LIGHT_SIZE, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(small, (0, 0), 1.8) + 0.02 * cv2.GaussianBlur(small, (0, 0), 8)
    return np.asarray(smooth[..., :3] / (smooth[..., 3:] + 1e-9) + 6)
