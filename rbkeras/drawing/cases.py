"""Whole drawn cases, with tumors of known size and place."""

from collections.abc import Sequence

import numpy as np

from rbkeras.core.geometry import VIEW_SIZE, Array, Circle, Size
from rbkeras.drawing import lesions, scars, tumors
from rbkeras.drawing.fundus import healthy_eye
from rbkeras.drawing.scene import Scene
from rbkeras.drawing.texture import blur
from rbkeras.imaging.sphere import Rotation, Warp

DISC_AT_MM, FOVEA_AT_MM = np.array([3.5, -0.4]), np.array([-1.0, 0.0])  # in a right eye, from the field's centre


def drawn_eye(seed: int, domes: Sequence[tuple[float, float, float]] = (), size: Size = VIEW_SIZE) -> Scene:
    """A right eye with round tumors, each given as x, y and diameter in mm."""
    scene = healthy_eye(np.random.default_rng(seed), size, DISC_AT_MM, FOVEA_AT_MM)
    for x, y, diameter_mm in domes:
        rng = np.random.default_rng(seed)
        tumors.dome(rng, scene, at_mm(scene, x, y), diameter_mm / 2 * scene.px_per_mm, translucent=False, plain=True)
    return scene


def at_mm(scene: Scene, x: float, y: float) -> Array:
    return (np.array(scene.kinds.shape[::-1]) - 1) / 2 + np.array([x, y]) * scene.px_per_mm


def glance(scene: Scene, radians: float) -> Array:
    """The same eye photographed again, with the camera turned to one side."""
    height, width = scene.kinds.shape
    field = Circle((width - 1) / 2, (height - 1) / 2, width * 0.97)
    cos, sin = np.cos(radians), np.sin(radians)
    warp = Warp((Rotation(np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]), field, field),))
    lit = (warp.image(scene.retina, (width, height)) == 255).astype(np.float32)
    moved = warp.image(scene.rgb, (width, height)) * lit[..., None]
    beyond = blur(moved, 40) / (blur(lit, 40)[..., None] + 1e-4)  # retina that the first photo did not show
    edge = np.clip(blur(lit, 5) * 2 - 1, 0, 1)[..., None]
    return Scene(moved * edge + beyond * (1 - edge), scene.kinds, scene.retina, scene.px_per_mm).picture()


def demo_photos() -> dict[str, Array]:
    rng = np.random.default_rng(3)
    large = drawn_eye(4, [(-3.0, 2.0, 6.0)])
    seeded = drawn_eye(5, [(-4.0, -2.5, 5.5)])
    for x, y in rng.uniform((-2, 2), (5, 6), (14, 2)):
        lesions.seed(rng, seeded, at_mm(seeded, x, y), "subretinal_seed")
    treated = drawn_eye(6)
    scars.scar(rng, treated, at_mm(treated, -3.5, 2.5), 2.8 * treated.px_per_mm)
    tumors.calcified(rng, treated, at_mm(treated, -3.2, 2.3), 1.7 * treated.px_per_mm)
    advanced = drawn_eye(7)
    tumors.filling(np.random.default_rng(2), advanced)
    return {
        "drawn-healthy/OD/1.png": drawn_eye(1).picture(),
        "drawn-small/OD/1.png": drawn_eye(2, [(-5.5, -3.8, 2.0)]).picture(),
        "drawn-large/OD/1.png": large.picture(),
        "drawn-large/OD/2.png": glance(large, 0.16),
        "drawn-seeded/OD/1.png": seeded.picture(),
        "drawn-treated/OS/1.png": np.ascontiguousarray(treated.picture()[:, ::-1]),
        "drawn-advanced/OD/1.png": advanced.picture(),
        "drawn-blurred/OD/1.png": blur(drawn_eye(8).picture(), 14),
    }


def demo_visits() -> list[tuple[str, str, str, Array]]:
    """Child, date, side and photo. The first child's tumor grows, and is then joined by a second."""
    single = demo_photos()
    mirrored = np.ascontiguousarray(single["drawn-healthy/OD/1.png"][:, ::-1])
    first, second = drawn_eye(4, [(-3.0, 2.0, 4.4)]), drawn_eye(4, [(-3.0, 2.0, 6.0), (1.0, -4.5, 2.2)])
    return [
        ("Drawn child 1", "2026-01-12", "right", first.picture()),
        ("Drawn child 1", "2026-01-12", "left", mirrored),
        ("Drawn child 1", "2026-02-09", "right", glance(drawn_eye(4, [(-3.0, 2.0, 6.0)]), 0.08)),
        ("Drawn child 1", "2026-03-09", "right", second.picture()),
        ("Drawn child 1", "2026-03-09", "right", glance(second, 0.16)),
        ("Drawn child 2", "2026-03-09", "right", single["drawn-seeded/OD/1.png"]),
        ("Drawn child 2", "2026-03-09", "left", single["drawn-treated/OS/1.png"]),
        ("Drawn child 3", "2026-03-09", "right", single["drawn-small/OD/1.png"]),
        ("Drawn child 4", "2026-03-09", "right", single["drawn-blurred/OD/1.png"]),
        ("Drawn child 5", "2026-03-09", "right", single["drawn-healthy/OD/1.png"]),
    ]
