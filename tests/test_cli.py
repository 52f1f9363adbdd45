import re
import subprocess
import sys

import pytest
from helpers import ROOT, environment, run, write_photo

import rbkeras
from rbkeras.clinical.features import FEATURES


def python(code, *arguments, **extra):
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, env=environment(**extra)
    )


def without(*modules):
    return f"import sys; sys.modules.update(dict.fromkeys({modules})); from rbkeras.cli.app import main; main()"


@pytest.mark.parametrize("arguments", [["--help"], ["train", "refiner", "--help"], ["--version"]])
def test_help_imports_nothing_heavy(arguments):
    done = python(without("numpy", "cv2", "tensorflow"), *arguments)
    assert (done.returncode, "rbkeras" in done.stdout) == (0, True)


def test_predict_needs_no_tensorflow_network_or_home(tmp_path, sick):
    (tmp_path / "home").mkdir()
    offline = "import sys; sys.addaudithook(lambda event, _: event.startswith('socket.') and sys.exit(event)); "
    arguments = ("predict", write_photo(tmp_path / "[red]a.png", sick), "--out", tmp_path / "out")
    done = python(offline + without("tensorflow", "keras"), *arguments, HOME=str(tmp_path / "home"))
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"\[red\]a.png +refer +tumor +B", done.stdout)


@pytest.mark.parametrize("arguments", [["train", "refiner", "."], ["train", "seeds", "."], ["export"]])
def test_a_missing_extra_is_named_with_its_install_command(tmp_path, arguments):
    done = python(without("tensorflow", "keras", "official"), *arguments, "--out", tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert 'pip install ".[train]"' in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict missing --out out", "no such file or folder"),
        ("predict empty --out out", "No photo was found"),
        ("predict a.png --out a.png", "is a file"),
        ("predict a.png --out out --field-mm 0", "from 5 to 50"),
        ("predict a.png --out out --grader guess", "guess"),
        ("predict a.png --out out --models empty", "not a model bundle"),
        ("predict a.png --out out --server localhost", "http://HOST"),
        ("predict a.png --out out --corrections empty", "no reviewed or corrected"),
        ("review empty", "no results.json"),
        ("evaluate empty --truth empty", "no results.json"),
        ("train refiner missing --out out", "no such file or folder"),
    ],
)
def test_a_mistake_gets_a_message_and_status_2(tmp_path, healthy, arguments, message):
    (tmp_path / "empty").mkdir()
    write_photo(tmp_path / "a.png", healthy)
    assert message in run(*arguments.split(), status=2, cwd=tmp_path).stderr


def test_the_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    pytest.importorskip("build")
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT],
        check=True,
        capture_output=True,
    )
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        tmp_path / "site",
        *tmp_path.glob("*.whl"),
    ]
    subprocess.run(install, check=True, capture_output=True)
    subprocess.run(
        [sys.executable, "-m", "rbkeras", "demo", "--out", "demo"],
        cwd=tmp_path,
        env=environment(PYTHONPATH=str(tmp_path / "site")),
        check=True,
    )
    results = rbkeras.load_results(tmp_path / "demo")
    groups = {eye.id.split("/")[0]: eye.group for eye in results.eyes}
    expected = {
        "healthy": "normal",
        "small": "A",
        "large": "B",
        "seeded": "D",
        "treated": "B",
        "advanced": "E",
        "blurred": None,
    }
    assert (results.drawn, groups) == (True, {f"drawn-{name}": group for name, group in expected.items()})
    assert (tmp_path / "site/rbkeras/od_configs/detector.yaml").exists()
    assert sum(file.stat().st_size for file in (tmp_path / "site/rbkeras/exported_models").iterdir()) < 50e6


def test_the_readme_s_python_runs(tmp_path, sick, monkeypatch, capsys):
    write_photo(tmp_path / "photos/child1/OD/1.jpg", sick)
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1], {})
    assert "tumor B" in capsys.readouterr().out


def test_the_glossary_holds_every_feature():
    glossary = (ROOT / "docs/output.md").read_text("utf-8")
    assert [name for name, feature in FEATURES.items() if f"| `{name}` | {feature.meaning} |" not in glossary] == []


def test_the_demo_replaces_its_own_earlier_photos_and_nobody_else_s(tmp_path, healthy):
    file = write_photo(tmp_path / "drawn/drawn-small/OD/1.png", healthy[::-1].copy())
    content = file.read_bytes()
    assert "not the demo's" in run("demo", "--out", tmp_path, status=2).stderr
    assert file.read_bytes() == content
    rbkeras.predict(file, tmp_path, drawn=True)
    run("demo", "--out", tmp_path)
    assert file.read_bytes() != content
