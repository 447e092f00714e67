"""`pack: true` moves finished trials' folders into archives, and nothing is the worse for it."""

import contextlib
import json
import os
import sqlite3

from harness import kill, wait_for

SCRIPT = """
echo "attempt $ASSAY_ATTEMPT"
mkdir "$ASSAY_TRIAL_DIR/plots"; printf 'a\\0b' >"$ASSAY_TRIAL_DIR/plots/curve.bin"
: >"$ASSAY_TRIAL_DIR/empty"
echo step=1 loss=$1
"""


def folders(project):
    return sorted(map(int, os.listdir(project.dir / "trials")))


def files(folder):
    return {
        path.relative_to(folder): (path.stat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


def test_logs_and_metrics_read_packed_trials_and_the_best_stays(project):
    project.define(SCRIPT, pack=True).run()
    assert folders(project) == [0]
    assert project.command("logs", 2).stdout == "attempt 1\nstep=1 loss=3\n"
    assert project.json("logs", 2)["output"] == "attempt 1\nstep=1 loss=3\n"
    for path in ("runs/study/trials/2", "runs/study/trials/2/metrics.csv"):
        assert json.loads(project.assay("metrics", path, "loss", "--json").stdout) == {
            "loss": [[1, 3]]
        }
    assert "no such file" in project.assay("metrics", "runs/study/trials/7", status=2).stderr
    assert "assay unpack" in project.assay("metrics", "runs/study").stderr
    project.run()
    assert folders(project) == [0]


def test_unpacking_gives_back_the_same_files(project):
    project.define(SCRIPT).run()
    before = files(project.dir / "trials")
    project.edit(pack=True).run()
    assert folders(project) == [0]
    with contextlib.closing(sqlite3.connect(project.dir / "packs/0.sqlar")) as archive:
        query = "SELECT sz, data FROM sqlar WHERE name = 'trials/1/plots/curve.bin'"
        assert archive.execute(query).fetchall() == [(3, b"a\0b")]
    assert project.json("unpack", 2) == {"trials": [2]}
    assert project.json("unpack") == {"trials": [1]}
    assert files(project.dir / "trials") == before
    assert "there is no trial 3" in project.command("unpack", 3, status=2).stderr


def test_checkpoints_links_and_large_files_keep_a_folder_in_place(project):
    script = """
        cd "$ASSAY_TRIAL_DIR"
        case $1 in 2) touch checkpoints/a ;; 3) ln -s /etc link ;; 4) truncate -s 2M big ;; esac
        echo loss=$1"""
    project.define(script, pack=True, parameters={"x": [1, 2, 3, 4, 5]}).run()
    assert folders(project) == [0, 1, 2, 3]


def test_a_retried_trial_keeps_its_earlier_attempt(project):
    project.define(SCRIPT + '[ "$1 $ASSAY_ATTEMPT" != "3 1" ]', pack=True).run()
    assert folders(project) == [0]
    project.command("retry")
    assert project.column("state") == ["completed"] * 3
    assert folders(project) == [0]
    assert project.command("logs", 2).stdout.count("attempt") == 2
    project.command("unpack")
    assert (project.dir / "trials/2/attempts/1/plots/curve.bin").read_bytes() == b"a\0b"
    assert (project.dir / "trials/1/result.json").exists()


def test_more_repeats_join_the_packed_ones_even_with_packing_off(project):
    project.define(SCRIPT, pack=True, command="./trial.sh {x} {seed}", repeats=[1, 2]).run()
    project.edit(pack=False, repeats=[1, 2, 3]).run()
    assert sorted(os.listdir(project.dir / "trials/2")) == ["seed-1", "seed-2", "seed-3"]


def test_a_driver_killed_while_it_packs_loses_no_log(project):
    total = 3200
    project.define_function(
        "def main(x):\n print('trial', os.environ['ASSAY_TRIAL'])\n return x",
        parameters={"x": {"float": [0, 1]}},
        search="random",
        trials=total,
        parallel=2,
        pack=True,
    )
    driver = project.start()
    wait_for((project.dir / "packs/0.sqlar").exists)
    kill(driver.pid)
    project.run()
    assert len(folders(project)) < 40
    project.command("unpack")
    assert all(f"trial {id}\n" in project.output(id) for id in range(total))


def test_a_damaged_pack_is_named(project):
    project.define(SCRIPT, pack=True).run()
    (project.dir / "packs/0.sqlar").write_bytes(b"not an archive" * 100)
    assert "packs/0.sqlar is damaged" in project.command("logs", 2, status=1).stderr
    assert project.column("value") == [1, 2, 3]
