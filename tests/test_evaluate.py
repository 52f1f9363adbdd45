import json

import numpy as np
import pytest
from helpers import run, shape, write_labelme, write_photo

import rbkeras
from rbkeras.core.labels import Labels, Shape
from rbkeras.evaluation import statistics as stats
from rbkeras.evaluation.coco import average_precision, matched_rows
from rbkeras.evaluation.scoring import score_photo
from rbkeras.evaluation.tables import Case, grouping_measures, grouping_table
from rbkeras.io.schema import PhotoResult, Seed


@pytest.mark.parametrize(
    ("found", "sick", "false", "well", "percentages"),
    [(500, 590, 2, 181, [85, 99, 99.6, 67]), (75, 78, 2, 31, [96, 94, 97, 91])],
)
def test_paper_2_s_percentages_come_from_its_counts(found, sick, false, well, percentages):
    outcomes = [(True, number < found) for number in range(sick)] + [(False, number < false) for number in range(well)]
    cases = [
        Case("", number, truth, None, "tumor" if called else "none", None)
        for number, (truth, called) in enumerate(outcomes)
    ]
    rates = grouping_table(cases).rows["Tumor detected"].rates
    assert [round(100 * rate.value, 1 if rate.value > 0.99 else None) for rate in rates.values()] == percentages


def test_average_precision_of_a_worked_case():
    first, second = (0, 0, 10, 10), (50, 0, 10, 10)
    table = np.array(matched_rows([(0.9, first), (0.8, first), (0.7, (52, 0, 10, 10))], [first, second]))
    assert average_precision(table) == pytest.approx((51 + 50 * 2 / 3) / 101)


def test_copies_of_a_patient_s_photo_do_not_narrow_the_interval():
    rows = [(patient, [patient / 10]) for patient in range(8)]
    once, copied = stats.estimate("", rows), stats.estimate("", rows * 20)
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))
    assert stats.estimate("", [(patient, [1]) for patient in range(8)] * 20).low < 0.7


def test_no_group_counts_as_under_grouping():
    cases = [
        Case("a", 1, True, "B", "tumor", "D"),
        Case("b", 2, True, "B", "suspicious", None),
        Case("c", 3, True, "B", "tumor", "B"),
    ]
    measures = grouping_measures(cases, "photo")
    assert [measures[f"{way}_grouped_by_photo"].value for way in ("over", "under")] == pytest.approx([1 / 3, 1 / 3])
    assert grouping_table(cases).confusion["B"]["no group"] == 1


def test_dice_and_seeds_leave_out_what_the_definitions_do():
    def box(label, left, right):
        return Shape(label, "polygon", np.array([[left, 0], [right, 0], [right, 9], [left, 9]]))

    seeds = [Shape("seed", "point", np.array([[x, 50.0]])) for x in (20, 100)]
    labels = Labels((160, 60), (box("tumor", 0, 19), box("scar", 10, 39), box("uncertain", 40, 49), *seeds))
    mask = np.zeros((60, 160), np.uint8)
    mask[:10, 10:60] = 255
    found = tuple(Seed(x, y, None, None, "undetermined", 1, True) for x, y in ((21, 50), (19, 50), (45, 5)))
    seen = score_photo(PhotoResult("a", "ok", seeds=found), {"tumor": mask}, labels, whole=True)
    assert (seen["tumor_dice"], seen["scar_called_tumor"], seen["seed_f1"]) == ([[0.5]], [[1.0]], [[1, 2, 1, 2]])


def test_the_whole_evaluation_and_healthy_photos_leave_dice_alone(tmp_path, dataset):
    rbkeras.predict(dataset, tmp_path / "all")
    rbkeras.predict([dataset.parent / f"p{patient}" for patient in range(4)], tmp_path / "sick")
    whole, sick = (rbkeras.evaluate(tmp_path / name, dataset) for name in ("all", "sick"))
    assert (whole.photos, whole.patients, sick.photos) == (12, 6, 8)
    assert whole.measures["tumor_dice"].value == pytest.approx(sick.measures["tumor_dice"].value)
    assert whole.measures["tumor_dice"].low > 0.85
    assert whole.tables["eye"].rows["Tumor detected"].true_positives == 8
    assert json.loads((tmp_path / "all/evaluation/evaluation.json").read_text("utf-8"))["unseen"]
    assert all((tmp_path / "all/evaluation" / name).exists() for name in (*whole.plots, *whole.worst, "report.html"))
    assert {f"plots/{name}.png" for name in ("roc", "precision-recall", "bland-altman", "recall-by-size")} < {
        *whole.plots
    }
    counts = {key: measure.count for key, measure in whole.measures.items()}
    assert (counts["tumor_ap50"], counts["disc_ap50"], whole.measures["tumor_roc"].value) == (8, 12, 1)
    assert counts["tumor_recall_medium"] + counts["tumor_recall_large"] == 8
    assert not any("specificity" in measure.title.lower() for measure in whole.measures.values())


def test_a_refused_tumor_photo_counts_as_a_miss(tmp_path, sick):
    write_photo(tmp_path / "in/a.png", sick // 20)
    write_labelme(tmp_path / "in/a.json", [shape("tumor", [[100, 100], [300, 100], [300, 300]])])
    rbkeras.predict(tmp_path / "in", tmp_path / "out")
    evaluation = rbkeras.evaluate(tmp_path / "out", tmp_path / "in")
    measures, (mistake,) = evaluation.measures, evaluation.mistakes
    assert (mistake.kind, mistake.caption[:6]) == ("Refused, with a tumor", "a.png:")
    assert (measures["tumor_dice"].value, measures["flagged"].value) == (0, 0)


def test_two_results_on_the_same_photos_are_compared_and_folds_are_pooled(tmp_path, dataset):
    rbkeras.segment(dataset, tmp_path / "a")
    results = rbkeras.segment(dataset, tmp_path / "b")
    write_photo(tmp_path / "b" / results.photos[0].masks["tumor"], np.zeros((480, 640), np.uint8))
    write_photo(tmp_path / "b" / results.photos[-1].masks["tumor"], np.full((480, 640), 255, np.uint8))
    done = run("evaluate", tmp_path / "a", tmp_path / "b", "--truth", dataset, "--by", "Fold")
    assert "B less A" in done.stdout
    content = json.loads((tmp_path / "a/evaluation/evaluation.json").read_text("utf-8"))
    changes = {key: pair["difference"] for key, pair in content["comparisons"]["B"].items()}
    assert (changes["flagged"]["value"], changes["false_tumor"]["value"]) == (-1 / 8, 1 / 4)
    assert changes["tumor_dice"]["low"] < changes["tumor_dice"]["value"] < changes["tumor_dice"]["high"] == 0
    assert [(m["kind"], m["caption"][:11]) for m in content["mistakes"]] == [
        ("Missed tumors", "B: p0/0.png"),
        ("False alarms", "B: p5/1.png"),
    ]
    assert [own["flagged"]["count"] for own in content["subgroups"]["fold"].values()] == [4, 2, 2]

    for name, patients in (("c", (0, 4)), ("d", (1, 5))):
        rbkeras.segment([dataset.parent / f"p{patient}" for patient in patients], tmp_path / name)
    folds = rbkeras.evaluate([tmp_path / "c", tmp_path / "d"], dataset)
    assert (folds.photos, folds.comparisons) == (8, {})
    with pytest.raises(rbkeras.RbkerasError, match="no manifest column 'camera'"):
        rbkeras.evaluate(tmp_path / "a", dataset, by=["camera"])


def test_a_paired_interval_is_narrow_where_both_err_alike():
    first = [(patient, [patient / 10]) for patient in range(8)]
    change = stats.difference("", first, [(patient, [value + 0.05]) for patient, (value,) in first], stats.mean)
    assert (change.value, change.low, change.high) == pytest.approx((0.05, 0.05, 0.05))


def test_unreviewed_drafts_as_the_truth_are_named(tmp_path, sick):
    rbkeras.label(write_photo(tmp_path / "a.png", sick), tmp_path / "drafts")
    rbkeras.segment(tmp_path / "a.png", tmp_path / "out")
    evaluation = rbkeras.evaluate(tmp_path / "out", tmp_path / "drafts")
    assert "Drafts of rbkeras label that nobody has reviewed, for 1 photo" in evaluation.truth
    assert any(note.startswith("NOT A MEASURE") for note in evaluation.notes)
