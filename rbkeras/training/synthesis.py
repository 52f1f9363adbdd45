"""Training pictures: real photos, moved and relit, with lesions drawn or pasted on them.

Everything comes from the items given, so nothing of a held-out patient can enter.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from rbkeras.core.geometry import Array, Circle
from rbkeras.core.labels import OUTLINED
from rbkeras.drawing import artefacts, lesions, scars, tumors
from rbkeras.drawing.camera import expose
from rbkeras.drawing.fundus import any_healthy_eye
from rbkeras.drawing.scene import Kind, Scene
from rbkeras.drawing.texture import log_uniform
from rbkeras.training.cutouts import cut_out, paste
from rbkeras.training.dataset import Item

_LIGHT_SIZE = (24, 18)
_MAX_CUTOUTS = 2000
_LESIONS = {  # how often, and the range of the radius in mm
    "spot": (0.18, (0.25, 3.6)),
    "dome": (0.14, (0.6, 6.5)),
    "calcified": (0.13, (0.5, 5.5)),
    "fragments": (0.08, (0.7, 2.4)),
    "regressing": (0.06, (1.2, 5.0)),
    "scar": (0.14, (0.7, 7.0)),
    "treated": (0.14, (1.3, 7.5)),
    "real": (0.13, (0.6, 6.5)),
}
_SCARS = (scars.scar, scars.burns, scars.frayed, scars.laser)


@dataclass(frozen=True, eq=False)
class Sample:
    rgb: Array
    scene: Scene
    covers: frozenset[str]


class Synthesizer:
    def __init__(self, items: Sequence[Item], sick_share: float = 0.28) -> None:
        self._sick_share = sick_share
        self._size = (items[0].rgb.shape[1], items[0].rgb.shape[0])
        self._sick = [item for item in items if item.has_lesion]
        self._healthy = [item for item in items if not item.has_lesion]
        self._lights = {item: _light(item) for item in items}
        self._cutouts = [cutout for item in self._sick[:_MAX_CUTOUTS] if not item.boxed for cutout in cut_out(item)]
        # Patients with many near-identical photos must not drown the others.
        photos = Counter(item.example.source.patient or id(item) for item in items)
        self._weight = {item: photos[item.example.source.patient or id(item)] ** -0.5 for item in items}
        odds = np.array([self._weight[cutout.item] for cutout in self._cutouts])
        self._cutout_odds = odds / odds.sum()
        self._with_disc = [item for item in self._healthy if "disc" in item.used]

    def sample(self, rng: Generator) -> Sample:
        scene, covers, sick = self.background(rng)
        for artefact, chance in (
            (artefacts.mottling, 0.15),
            (artefacts.sheen, 0.25),
            (artefacts.pale, 0 if sick else 0.14),
        ):
            if rng.random() < chance:
                artefact(rng, scene)
        if rng.random() < (0.35 if sick else 0.66):
            self._add_disease(rng, scene, sick)
        for artefact, chance in ((artefacts.bright_disc, 0.25), (artefacts.glare, 0.2)):
            if rng.random() < chance:
                artefact(rng, scene)
        return Sample(expose(rng, scene), scene, covers)

    def background(self, rng: Generator) -> tuple[Scene, frozenset[str], bool]:
        choice = rng.random()
        if choice < 0.05:
            return any_healthy_eye(rng, self._size), OUTLINED, False
        pool = self._sick if choice < 0.05 + self._sick_share else self._with_disc if choice > 0.83 else self._healthy
        item = self._pick(rng, pool or self._sick or self._healthy)
        scene = moved(rng, item, self._relit(rng, item))
        return scene, item.covers, item.has_lesion

    def _pick(self, rng: Generator, items: Sequence[Item]) -> Item:
        weights = np.array([self._weight[item] for item in items])
        return items[rng.choice(len(items), p=weights / weights.sum())]

    def _relit(self, rng: Generator, item: Item) -> Array:
        """Healthy photos often take a sick eye's light, so that a hospital's colours give nothing away."""
        rgb = item.rgb.astype(np.float32)
        if item.has_lesion or not self._sick or rng.random() < 0.55:
            return rgb
        donor = self._lights[self._pick(rng, self._sick)][:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
        return np.asarray(rgb * cv2.resize(np.clip(donor / self._lights[item], 0.25, 3.0), self._size))

    def _add_disease(self, rng: Generator, scene: Scene, sick: bool) -> None:
        mm = scene.px_per_mm
        stage = 1.0 if sick else rng.random()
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
        if kind == "real" and self._cutouts:
            paste(rng, scene, self._cutouts[rng.choice(len(self._cutouts), p=self._cutout_odds)])
            return
        span_mm = _LESIONS[kind][1]
        radius_px = mm * max(log_uniform(rng, *span_mm) for _ in range(1 + (rng.random() < 0.5)))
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


def moved(rng: Generator, item: Item, rgb: Array) -> Scene:
    """The photo turned, mirrored, zoomed and shifted, with its labels."""
    height, width = item.kinds.shape
    # Left and right matter to the fovea, so only photos without one turn freely.
    angle = rng.uniform(0, 360) if item.fovea is None and rng.random() < 0.4 else rng.normal(0, 9) * rng.integers(2)
    zoom = log_uniform(rng, 0.88, 1.15) * (width / 19.5 / item.px_per_mm) ** rng.random()
    linear = (
        cv2.getRotationMatrix2D((0, 0), 0 if item.boxed else angle, zoom)[:, :2]
        * rng.choice([-1, 1], 2)
        * rng.uniform(0.95, 1.05, 2)
    )
    middle = np.array([width - 1, height - 1]) / 2
    matrix = np.column_stack([linear, middle - linear @ middle + rng.normal(0, 0.025 * width, 2)])

    def warp(image: Array, flags: int) -> Array:
        return cv2.warpAffine(image, matrix, (width, height), flags=flags)

    return Scene(
        rgb=warp(rgb, cv2.INTER_LINEAR),
        kinds=warp(item.kinds, cv2.INTER_NEAREST),
        retina=cv2.compare(warp(item.retina, cv2.INTER_LINEAR), 254, cv2.CMP_GT),
        px_per_mm=item.px_per_mm * zoom,
        fovea=None if item.fovea is None else matrix @ [*item.fovea, 1],
        seeds=[(label, Circle.around(matrix @ [s.x, s.y, 1], s.diameter_px * zoom)) for label, s in item.seeds],
    )


def _light(item: Item) -> Array:
    """A photo's smooth illumination, with its lesions left out."""
    weight = ((item.kinds == Kind.RETINA) & (item.retina > 0)) + np.float32(1e-4) * (item.retina > 0)
    weighted = np.dstack([item.rgb * weight[..., None], weight]).astype(np.float32)
    small = cv2.resize(weighted, _LIGHT_SIZE, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(small, (0, 0), 1.8) + 0.02 * cv2.GaussianBlur(small, (0, 0), 8)
    return np.asarray(smooth[..., :3] / (smooth[..., 3:] + 1e-9) + 6)
