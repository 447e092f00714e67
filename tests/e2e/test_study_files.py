"""Study files as people write them, wrong ones included."""

import re

import pytest

HEAD = "command: echo loss={x}\nobjective: {minimize: loss}\n"
GOOD = HEAD + "parameters:\n  x: [1e-5, '1e-5', no]\nsearch: grid\n"
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 9)}]\n" for level in range(1, 12)
)


def with_x(definition, more=""):
    return f"{HEAD}parameters:\n  x: {definition}\n{more}"


WRONG = {
    "unknown key": (with_x(1, "trails: 5\n"), 5, "Did you mean 'trials'"),
    "key of another tool": (with_x(1, "domain: 5\n"), 5, "Choose from: "),
    "repeated key": (with_x(1, "seed: 1\nseed: 2\n"), 6, "seed"),
    "reversed": (with_x("{float: [1, 0.1]}"), 4, "[0.1, 1]"),
    "zero log bound": (with_x("{float: [0, 1], log: true}"), 4, "not exponents"),
    "placeholder": (HEAD + "parameters: {xx: 1}\n", 1, "unknown placeholder {x}"),
    "cycle": (with_x("{value: 1, when: y > 0}", "  y: {value: 1, when: x > 0}\n"), 4, "cycle"),
    "unsatisfiable": (with_x("{float: [0, 1]}", "constraints: [x > 2]\n"), 5, "Loosen"),
    "unknown name": (with_x(1, "constraints: [xx > 2]\n"), 5, "Did you mean 'x'"),
    "division": (with_x("{expr: 1 / 0}"), 4, "zero"),
    "program": ("command: no-such-program\nobjective: {minimize: a}\n", 1, "not found on PATH"),
    "script": ("command: python3 gone.py\nobjective: {minimize: a}\n", 1, "gone.py"),
    "uneven rows": (with_x("{rows: [{x: 1, y: 2}, {x: 2}]}"), 4, "same keys"),
    "grid of floats": (with_x("{float: [0, 1]}", "search: grid\n"), 4, "points: 5"),
    "duration": (with_x(1, "timeout: soon\n"), 5, "90s"),
    "pattern": (with_x(1, "metrics: {patterns: {a: '(?<=x)'}}\n"), 5, "pattern"),
    "seed twice": (with_x(1, "repeats: [1, 2, 1]\n"), 5, "listed twice"),
    "tab": (HEAD + "parameters:\n\tx: 1\n", 4, "tab"),
    "open quote": (with_x(1, "name: 'abc\ntrials: 3\n"), 5, "quote"),
    "alias bomb": (BOMB, None, "alias"),
    "depth": (with_x("[" * 5000 + "]" * 5000), None, "32"),
    "size": (with_x(1, "#" * 2**20), None, "1 MiB"),
    "empty": ("", None, "empty"),
}


@pytest.mark.parametrize("case", WRONG)
def test_a_wrong_file_is_refused_with_its_place_and_the_fix(project, case):
    text, line, words = WRONG[case]
    project.write("study.yaml", text)
    message = project.run(status=2).stderr
    assert re.search(rf"study\.yaml:{line or ''}", message) and words in message
    assert [path.name for path in project.folder.iterdir()] == ["study.yaml"]


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.encode(),
        GOOD.replace("\n", "\r\n").encode("utf-8-sig"),
        ("# caf\xe9\n\n---\n" + GOOD.rstrip()).encode(),
    ],
    ids=["plain", "bom", "comment"],
)
def test_a_file_reads_the_same_however_it_was_saved(project, saved):
    (project.folder / "study.yaml").write_bytes(saved)
    preview = project.json("check")
    assert [sample["params"]["x"] for sample in preview["samples"]] == [1e-5, "1e-5", "no"]
    assert preview["samples"][0]["command"] == ["echo", "loss=1e-05"]
    assert preview["trials"] == 3 and not project.dir.exists()


@pytest.mark.parametrize(("encoding", "cause"), [("utf-16", "UTF-16"), ("cp1252", "line 1 has")])
def test_a_file_in_another_encoding_is_refused_with_the_fix(project, encoding, cause):
    (project.folder / "study.yaml").write_bytes(("# caf\xe9\n" + GOOD).encode(encoding))
    said = project.command("check", status=2).stderr
    assert "study.yaml" in said and cause in said and "as UTF-8" in said


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_check_shows_the_points_of_a_saved_log(project, encoding):
    text = "loss: 0.5 epoch 1\r\nloss: 0.25 epoch 2\r\n"
    (project.folder / "out.txt").write_bytes(text.encode(encoding))
    points = project.define().json("check", "--log", "out.txt")["points"]
    assert points == {"loss": [[1, 0.5], [2, 0.25]]}


def test_check_prints_true_ranges_and_warns_of_a_parameter_that_reaches_nothing(project):
    parameters = {"x": 1, "decay": [0, {"float": [0.001, 0.04], "log": True}]}
    result = project.define(parameters=parameters, search="random").command("check")
    assert "0.001" in result.stdout and "0.04" in result.stdout
    assert "'decay' varies, but does not seem to reach the command" in result.stderr


def test_set_overrides_a_key(project):
    project.define().run("--set", "parameters.x=[7, 8]", "--set", "objective.use=best")
    assert project.column("value") == [7, 8]
    assert "Did you mean 'trials'" in project.run("--set", "trails=1", status=2).stderr


def test_a_folder_with_other_content_is_refused(project):
    notes = project.define().write("runs/study/notes.txt", "mine")
    assert "is not a study" in project.run(status=2).stderr
    assert list(project.dir.iterdir()) == [notes]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["rnu"], "Did you mean 'run'"),
        (["run"], "name a study"),
        (["run", "gone.yaml"], "no such study file"),
        (["status", "study.yaml"], "has not been run yet"),
        (["dashboard", "study.yaml"], "has not been run yet"),
        (["run", "-p", "x=1,2", "--", "echo"], "--minimize"),
    ],
)
def test_wrong_usage_exits_with_2(project, words, message):
    assert message in project.define().assay(*words, status=2).stderr
