import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from helpers import dice, needs_posix, run, write_dicom, write_photo
from PIL import Image
from pydicom import Dataset, uid

import rbkeras
from rbkeras.drawing.artefacts import caption
from rbkeras.drawing.texture import blur
from rbkeras.io.identity import find_exams
from rbkeras.io.photos import read_photo
from rbkeras.io.sources import find_sources

SAVERS = {
    "a.JPG": lambda path, rgb: write_photo(path, rgb, quality=92),
    "a.bmp": write_photo,
    "a.tiff": write_photo,
    "a.webp": lambda path, rgb: write_photo(path, rgb, quality=92),
    "png.jpg": lambda path, rgb: write_photo(path, rgb, format="PNG"),
    "alpha.png": lambda path, rgb: write_photo(path, np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)])),
    "palette.png": lambda path, rgb: Image.fromarray(rgb).quantize(256).save(path),
    "deep.png": lambda path, rgb: cv2.imwrite(str(path), rgb[..., ::-1].astype(np.uint16) * 257),
    "small.png": lambda path, rgb: write_photo(path, cv2.resize(rgb, (320, 240), interpolation=cv2.INTER_AREA)),
    "large.png": lambda path, rgb: write_photo(path, cv2.resize(rgb, (1600, 1200))),
    "padded.png": lambda path, rgb: write_photo(path, np.pad(rgb, ((30, 90), (160, 0), (0, 0)))),
    "captioned.png": lambda path, rgb: write_photo(path, caption(rgb, ("ID 774411", "17/04/2026"))),
    "کودک 眼 é": write_dicom,
}


@pytest.mark.parametrize("name", SAVERS)
def test_one_scene_gives_one_result_however_it_is_saved(tmp_path, analyzer, sick, name):
    SAVERS[name](tmp_path / name, sick)
    plain, saved = analyzer.analyze(sick).result, analyzer.analyze(tmp_path / name).result
    assert (saved.finding, saved.group) == (plain.finding, plain.group) == ("tumor", "B")
    assert saved.tumors[0].diameter_mm == pytest.approx(plain.tumors[0].diameter_mm, rel=0.05)


def test_masks_line_up_with_the_upright_photo(tmp_path, analyzer, sick):
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = analyzer.analyze(write_photo(tmp_path / "a.jpg", np.rot90(sick).copy(), exif=exif, quality=95))
    assert dice(turned.masks["tumor"], analyzer.analyze(sick).masks["tumor"]) > 0.97


@pytest.mark.parametrize(
    "how", ["RGB", "YBR", "planar", "16 bits", "JPEG", uid.JPEGLSLossless, uid.JPEG2000Lossless, uid.RLELossless]
)
def test_dicom_gives_the_same_colours(tmp_path, sick, how):
    if how == uid.JPEGLSLossless:
        pytest.importorskip("jpeg_ls")
    assert np.abs(read_photo(write_dicom(tmp_path / "a", sick, how)).astype(int) - sick).mean() < 1


def test_dicom_without_a_preamble_is_read(tmp_path, sick):
    file = write_dicom(tmp_path / "a", sick)
    file.write_bytes(file.read_bytes()[132:])
    assert (read_photo(find_sources([tmp_path])[0].file) == sick).all()


def test_dicom_frames_sides_and_neutral_eyes_without_a_leak(tmp_path, sick, healthy):
    write_dicom(tmp_path / "in/a", np.stack([healthy, sick]))
    write_dicom(tmp_path / "in/b", healthy, ImageLaterality="L")
    write_dicom(tmp_path / "in/c", healthy, PatientID="MRN774412")
    exif = Image.Exif()
    exif[0x010E] = "Testchild"
    write_photo(tmp_path / "in/d.jpg", sick, exif=exif)
    results = rbkeras.predict(tmp_path / "in", tmp_path / "out")
    assert [(eye.id, eye.side, eye.photos, eye.finding) for eye in results.eyes[:3]] == [
        ("eye-001", "right", ("a#1", "a#2"), "tumor"),
        ("eye-002", "left", ("b",), "none"),
        ("eye-003", "right", ("c",), "none"),
    ]
    written = b"".join(file.read_bytes() for file in (tmp_path / "out").rglob("*") if file.is_file())
    assert not any(secret in written for secret in (b"Testchild", b"MRN7744", b"20240229", b"Exif\0"))


@pytest.mark.parametrize(
    ("spacing", "source"),
    [(None, "disc"), ([0, 0], "disc"), ([1.0, 1.0], "disc"), ([0.03, 0.03], "user"), ([0.045, 0.045], "disc")],
)
def test_only_a_believable_pixel_spacing_is_used(tmp_path, analyzer, sick, spacing, source):
    assert analyzer.analyze(write_dicom(tmp_path / "a", sick, PixelSpacing=spacing)).result.scale.source == source


def test_damaged_files_get_a_row_each_and_the_batch_goes_on(tmp_path, sick):
    (tmp_path / "in").mkdir()
    for name in ("a.jpg", "b.png", "c.dcm"):
        content = (write_dicom if name == "c.dcm" else write_photo)(tmp_path / name, sick).read_bytes()
        (tmp_path / "in" / name).write_bytes(content[: len(content) // 2])
    (tmp_path / "in/d.jpg").write_bytes(b"")
    (tmp_path / "in/e.jpg").write_text("notes")
    write_photo(tmp_path / "in/f.png", sick)
    run("predict", tmp_path / "in", "--out", tmp_path / "out", status=1)
    results = rbkeras.load_results(tmp_path / "out")
    assert [photo.status for photo in results.photos] == ["unreadable"] * 5 + ["ok"]
    assert [
        word in photo.reason
        for word, photo in zip(["cut short"] * 3 + ["empty", "not a JPEG"], results.photos, strict=False)
    ] == [True] * 5
    assert [eye.group for eye in results.eyes] == [None] * 5 + ["B"]


def spoiled(how, rgb):
    field = rgb.any(2, keepdims=True)
    clutter = cv2.resize(np.random.default_rng(0).integers(0, 255, (40, 50, 3), np.uint8), (640, 480), interpolation=0)
    return {
        "black": rgb * 0,
        "dark": rgb // 14,
        "blurred": blur(rgb, 10),
        "glare": np.where(field, np.maximum(rgb, 240), 0),
        "grey": np.dstack([rgb[..., 1]] * 3),
        "no fundus": clutter,
        "no fundus, in a circle": clutter * field,
        "tiny": rgb[:5, :5],
    }[how].astype(np.uint8)


@pytest.mark.parametrize(
    "how", ["black", "dark", "blurred", "glare", "grey", "no fundus", "no fundus, in a circle", "tiny"]
)
def test_a_spoiled_photo_is_ungradable_and_never_normal(analyzer, healthy, how):
    result = analyzer.analyze(spoiled(how, healthy)).result
    assert (result.status, result.finding, result.group, result.scale) == ("ungradable", None, None, None)
    assert result.reason


def test_a_tumor_is_still_flagged_through_haze(analyzer, sick):
    hazy = ((blur(sick, 2.5) * 0.5 + (75, 68, 60)) * sick.any(2, keepdims=True)).astype(np.uint8)
    assert analyzer.analyze(hazy).result.finding in ("tumor", "suspicious")


@needs_posix
def test_inputs_past_a_limit_are_refused_under_a_cap_on_memory_and_time(tmp_path, sick):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (900 * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    small = write_photo(tmp_path / "in/small.png", sick).read_bytes()
    for side in (10_500, 60_000):
        header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
        (tmp_path / f"in/{side}.png").write_bytes(
            small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
        )
    write_dicom(tmp_path / "in/wide", sick, Rows=20_000, Columns=20_000)
    write_dicom(tmp_path / "in/long", sick, NumberOfFrames=10**8)
    said = run("predict", tmp_path / "in", "--out", tmp_path / "out", status=1, preexec_fn=cap).stdout
    limits = [line.rpartition("limit of ")[2] for line in said.splitlines() if line.startswith("Unreadable")]
    assert sorted(limits) == ["100 megapixels."] * 3 + ["1000 frames."]

    with (tmp_path / "in/small.json").open("wb") as sparse:
        sparse.truncate(2 * 10**9)
    (tmp_path / "rows.csv").write_text("path\n" + "a.jpg\n" * 200_001)
    for number in range(41):
        (tmp_path / f"in/{number}.jpg").touch()
    for arguments, limit in (
        (["predict", tmp_path / "in/small.png", "--corrections", tmp_path / "in"], "200 MB"),
        (["predict", tmp_path / "rows.csv"], "200,000 rows"),
        (["compare", tmp_path / "in", tmp_path / "in"], "40 a visit"),
    ):
        assert f"limit of {limit}" in run(*arguments, "--out", tmp_path / "out", status=2, preexec_fn=cap).stderr


@pytest.mark.parametrize(("name", "size"), [("square.png", None), ("oval.png", (512, 512))])
def test_a_photo_cropped_or_resized_to_a_square_keeps_its_sizes(tmp_path, analyzer, sick, name, size):
    def squared(image):
        return cv2.resize(image, size, interpolation=cv2.INTER_AREA) if size else image[:, 80:560]

    plain, changed = analyzer.analyze(sick), analyzer.analyze(write_photo(tmp_path / name, squared(sick)))
    assert changed.result.tumors[0].diameter_mm == pytest.approx(plain.result.tumors[0].diameter_mm, rel=0.05)
    assert dice(changed.masks["tumor"], squared(plain.masks["tumor"]) > 127) > 0.95


def test_two_fields_in_one_picture_are_refused_by_name(analyzer, healthy, sick):
    for picture in (np.hstack([healthy, sick]), np.vstack([sick, healthy * 0, healthy])):
        assert "two or more fields" in analyzer.analyze(picture).result.reason


def test_a_jpeg_with_a_hole_is_unreadable_and_one_with_a_little_padding_is_not(tmp_path, analyzer, sick):
    content = write_photo(tmp_path / "a.jpg", sick).read_bytes()
    kept = len(content) * 4 // 5
    (tmp_path / "hole.jpg").write_bytes(content[:kept] + bytes(len(content) - kept - 2) + content[-2:])
    (tmp_path / "padded.jpg").write_bytes(content[:-2] + bytes(12) + content[-2:])
    assert [analyzer.analyze(tmp_path / name).result.status for name in ("hole.jpg", "padded.jpg")] == [
        "unreadable",
        "ok",
    ]


def test_a_heic_photo_is_read(tmp_path, sick):
    pillow_heif.from_pillow(Image.fromarray(sick)).save(tmp_path / "a.heic", quality=90)
    assert np.abs(read_photo(tmp_path / "a.heic").astype(int) - sick).mean() < 3


@pytest.mark.parametrize(
    ("first", "second", "eyes"),
    [
        ({"PatientID": ""}, {}, 1),
        ({}, {"PatientName": "TESTCHILD^Zed^^^"}, 1),
        ({"PatientID": ""}, {"PatientName": "Other^Child"}, 2),
        ({}, {"StudyInstanceUID": "1.2.4"}, 2),
        ({}, {"Laterality": "L"}, 2),
    ],
)
def test_dicom_photos_join_by_study_and_side(tmp_path, sick, first, second, eyes):
    write_dicom(tmp_path / "a", sick, **first)
    write_dicom(tmp_path / "b", sick, **first | second)
    exams = find_exams(find_sources([tmp_path]))
    assert (len(exams), "in conflict" in "".join(exams[-1].notes)) == (eyes, "Laterality" in second)


def test_a_study_s_other_objects_are_passed_over_and_its_tags_are_honoured(tmp_path, sick):
    side = Dataset()
    side.CodeValue, side.CodingSchemeDesignator = "8966001", "SCT"
    squashed = cv2.resize(sick, (640, 458), interpolation=cv2.INTER_AREA)
    tags = {"ImageLaterality": "", "AnatomicRegionSequence": [side], "PixelAspectRatio": [105, 100]}
    write_dicom(tmp_path / "in/IM0", squashed, OphthalmicAxialLength=20.0, **tags)
    for name, kind in (("DOC0", uid.EncapsulatedPDFStorage), ("VID0", uid.VideoPhotographicImageStorage)):
        write_dicom(tmp_path / "in" / name, sick[:8, :8], SOPClassUID=kind)
    (tmp_path / "in/DICOMDIR").write_bytes(b"")
    results = rbkeras.predict(tmp_path / "in/DICOMDIR", tmp_path / "out")
    assert {entry.path: entry.may_be_photo for entry in results.passed_over} == {
        "DICOMDIR": False,
        "DOC0": False,
        "VID0": True,
    }
    (photo,) = results.photos
    assert (results.eyes[0].side, "20 mm long" in photo.scale.basis) == ("left", True)
    assert photo.findings.placement.stretch == pytest.approx(1.05, abs=0.005)
