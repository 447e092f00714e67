"""A store of each released format opens whole, and its study goes on."""

import json
import sqlite3
from contextlib import closing

import pytest
from harness import ROOT


def as_far_as(then, now):
    """`now`, without the fields and items that have been added since."""
    if isinstance(then, dict):
        return {key: as_far_as(then[key], now[key]) for key in then}
    if isinstance(then, list):
        return [as_far_as(*pair) for pair in zip(then, now, strict=False)]
    return now


@pytest.mark.parametrize("dump", sorted(ROOT.glob("tests/data/stores/*.sql")), ids=lambda p: p.stem)
def test_a_released_store_opens_whole_and_resumes(project, dump):
    project.dir.mkdir(parents=True)
    with closing(sqlite3.connect(project.dir / "study.db")) as store:
        store.executescript(dump.read_text())
        project.write("study.yaml", store.execute("SELECT text FROM revisions").fetchone()[0])
    expected = json.loads(dump.with_suffix(".json").read_text())

    assert as_far_as(expected, project.json("trials")) == expected
    assert project.json("trials", "--curves")[1]["curves"]["loss"] == [[1, 9], [2, 9], [3, 9]]
    project.run("--trials", 5)
    assert as_far_as(expected, project.json("trials")) == expected
    assert project.column("value")[4:] == [0]
    folder = "trials/1/seed-3" if "runs" in expected[1] else "trials/1"
    rows = (project.dir / folder / "metrics.csv").read_text().splitlines()[1:]
    sizes = [3, 3, 3] if "runs" in expected[1] else [1, 2, 3]
    assert rows == [f"{step},9.0,{size}.0" for step, size in enumerate(sizes, 1)]


def test_a_study_that_began_under_0_2_keeps_its_unit_of_steps(project):
    project.dir.mkdir(parents=True)
    with closing(sqlite3.connect(project.dir / "study.db")) as store:
        store.executescript((ROOT / "tests/data/stores/2.sql").read_text())
        text = store.execute("SELECT text FROM revisions").fetchone()[0]
    project.write("study.yaml", text.replace("step=$step", "iter=${step}00"))
    said = project.run("--trials", 5, "--accept-changes").stderr
    assert project.json("trials", "--curves")[4]["curves"]["loss"] == [[1, 0], [2, 0], [3, 0]]
    assert "`metrics.step: iter`" in said


def test_a_study_from_0_2_says_why_its_winner_has_changed(project):
    project.dir.mkdir(parents=True)
    with closing(sqlite3.connect(project.dir / "study.db")) as store:
        store.executescript((ROOT / "tests/data/stores/2.sql").read_text())
        # Under 0.2 a trial still won after an edit had taken its value out of the space.
        store.execute("UPDATE revisions SET text = replace(text, 'x: [1, ', 'x: [')")
        store.commit()
    said = project.assay("best", project.dir).stdout
    assert (
        "Best: trial 1" in said and "Trial 0 has loss=1" in said and "could not have run it" in said
    )


def test_a_study_from_0_2_says_once_that_its_method_has_changed(project):
    project.dir.mkdir(parents=True)
    with closing(sqlite3.connect(project.dir / "study.db")) as store:
        store.executescript((ROOT / "tests/data/stores/2.sql").read_text())
        project.write(
            "study.yaml",
            store.execute("SELECT text FROM revisions").fetchone()[0] + "stopping: auto\n",
        )
    assert "its method has changed" in project.run().stderr
    assert "its method has changed" not in project.run().stderr
