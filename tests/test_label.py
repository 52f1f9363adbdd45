import json

import numpy as np
import pytest
from helpers import dice, write_photo
from sklearn.mixture import GaussianMixture

import rbkeras
from rbkeras.drawing.cases import drawn_eye
from rbkeras.drawing.scene import Kind
from rbkeras.imaging.drafts import paper_grey
from rbkeras.imaging.mixture import fit_histogram, histogram
from rbkeras.io.labelme import read_labelme
from rbkeras.io.pixels import read_mask


def test_the_histogram_fit_equals_scikit_learn_s_on_the_pixels(sick):
    grey = paper_grey(sick)[::3, ::3]
    pixels = grey.reshape(-1, 1).astype(float)
    start = {
        "weights_init": np.full(6, 1 / 6),
        "means_init": np.linspace(5, 230, 6)[:, None],
        "precisions_init": np.full((6, 1, 1), 0.01),
    }
    theirs, ours = GaussianMixture(6, **start).fit(pixels), fit_histogram(histogram(grey), GaussianMixture(6, **start))
    for name in ("weights_", "means_", "covariances_", "precisions_cholesky_", "lower_bound_", "n_iter_"):
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), rel=1e-6, abs=1e-8)
    assert (ours.predict(pixels) == theirs.predict(pixels)).all()


def test_its_own_25_starts_find_as_good_a_fit(sick):
    grey = paper_grey(sick)[::5, ::5]
    pixels = grey.reshape(-1, 1).astype(float)
    ours = fit_histogram(histogram(grey))
    assert (type(ours), ours.n_components, ours.n_init) == (GaussianMixture, 6, 25)
    assert ours.score(pixels) > GaussianMixture(6, n_init=25, random_state=0).fit(pixels).score(pixels) - 0.02


@pytest.mark.parametrize("references", [False, True])
def test_the_default_draft_is_the_tumor_without_the_disc(tmp_path, sick, healthy, references):
    write_photo(tmp_path / "in/a.png", sick)
    write_photo(tmp_path / "healthy/a.png", healthy)
    (photo,) = rbkeras.label(tmp_path / "in", tmp_path / "out", healthy=references and tmp_path / "healthy").photos
    mask, kinds = read_mask(tmp_path / "out" / photo.masks["tumor"]), drawn_eye(4, [(-3.0, 2.0, 6.0)]).kinds
    assert dice(mask, kinds == Kind.TUMOR) > 0.9
    assert not mask[kinds == Kind.DISC].any()
    document = read_labelme(tmp_path / "out/labels/a.png.json")
    assert dice(document.labels.mask("tumor"), mask) > 0.97
    assert document.photo.resolve() == tmp_path / "in/a.png"


def test_the_paper_s_method_marks_all_but_the_largest_cluster(tmp_path, sick):
    (photo,) = rbkeras.label(write_photo(tmp_path / "a.png", sick), tmp_path / "out", method="paper").photos
    mask = read_mask(tmp_path / "out" / photo.masks["tumor"])
    assert (mask[0, 0], mask[305, 222], mask.all()) == (255, 255, False)  # the black surround too
    assert (read_labelme(tmp_path / "out/labels/a.png.json").labels.mask("tumor") == mask).all()


def test_a_rerun_keeps_a_person_s_work_and_drops_untouched_drafts(tmp_path, sick):
    for name in "abc":
        write_photo(tmp_path / f"in/{name}.png", sick)
    rbkeras.label(tmp_path / "in", tmp_path / "out")
    file = tmp_path / "out/labels/a.png.json"
    content = json.loads(file.read_text("utf-8"))
    content["shapes"][0]["points"][0][0] += 3  # as LabelMe would save it
    file.write_text(json.dumps(content, indent=2))
    (tmp_path / "in/c.png").unlink()
    rbkeras.label(tmp_path / "in", tmp_path / "out", method="paper")
    assert json.loads(file.read_text("utf-8")) == content
    assert sorted(path.name for path in file.parent.iterdir()) == ["a.png.json", "b.png.json"]

    write_photo(tmp_path / "in/a.png", sick[::-1].copy())
    (tmp_path / "in/b.png").unlink()  # a copy, which the correction would follow
    with pytest.raises(rbkeras.RbkerasError, match="drawn on another photo"):
        rbkeras.predict(tmp_path / "in", tmp_path / "again", corrections=tmp_path / "out")
