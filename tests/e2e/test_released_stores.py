"""A store of each released format opens whole, and its study goes on."""

import json
import sqlite3
from contextlib import closing

import pytest
from harness import ROOT


@pytest.mark.parametrize("dump", sorted(ROOT.glob("tests/data/stores/*.sql")), ids=lambda p: p.stem)
def test_a_released_store_opens_whole_and_resumes(project, dump):
    project.dir.mkdir(parents=True)
    with closing(sqlite3.connect(project.dir / "study.db")) as store:
        store.executescript(dump.read_text())
        project.write("study.yaml", store.execute("SELECT text FROM revisions").fetchone()[0])
    expected = json.loads(dump.with_suffix(".json").read_text())

    def as_released():
        pairs = zip(project.json("trials"), expected, strict=False)
        return [{key: trial[key] for key in then} for trial, then in pairs]

    assert as_released() == expected
    project.run("--trials", 5)
    assert as_released() == expected
    assert project.column("value")[4:] == [0]
    table = (project.dir / "trials/1/metrics.csv").read_text()
    assert table.splitlines()[1:] == ["1,9.0,1.0", "2,9.0,2.0", "3,9.0,3.0"]
