"""Each run reads the project as the user's own would, and keeps what it writes to itself."""

import json
import os
import signal
import sys

import pytest
from harness import kill, read, send, wait_for

LARGE = 11_000_000  # A view links to a file of this size, and does not copy it.
RESUMING = """
at=0; [ -f last.ckpt ] && read at loss <last.ckpt
while [ $at -lt 3 ]; do
  at=$((at + 1)); loss=$(($1 * 10 - at)); echo "$at $loss" >last.ckpt; echo "epoch $at loss=$loss"
  [ $at = 1 ] && [ -n "$HOLDS" ] && { note $1; hold all; }
done; true"""
SAVING = """
def main(x):
    earlier = os.path.exists("out/model.txt")
    os.makedirs("out", exist_ok=True)
    with open("out/model.txt", "w") as model:
        model.write(str(x))
    return {"loss": x + 100 * earlier, "pid": os.getpid()}"""


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


def written_by(project, trial):
    return files_in(project.dir / f"trials/{trial}/files")


@pytest.mark.parametrize("parallel", [1, 3])
def test_no_trial_resumes_from_anothers_checkpoint(project, parallel):
    project.define(RESUMING, parameters={"x": [3, 2, 1]}, parallel=parallel)
    assert "warning" not in project.run().stderr
    assert project.column("value") == [27, 17, 7]
    assert read(project.json("best")["files"] + "/last.ckpt") == "3 7\n"
    assert "runs/study/trials/2/files" in project.command("best").stdout
    assert written_by(project, 0) == ["last.ckpt"]
    assert sorted(os.listdir(project.folder)) == ["runs", "study.yaml", "trial.sh"]
    assert not list(project.dir.rglob("*assay-view"))


@pytest.mark.parametrize("size", [10, LARGE])
def test_the_users_own_model_is_not_overwritten(project, size):
    model = project.write("out/model.pt", "m" * size)
    project.define("echo $1 >out/model.pt; echo loss=$(cat out/model.pt)", parallel=3)
    assert "warning" not in project.run().stderr
    assert read(model) == "m" * size and project.column("value") == [1, 2, 3]
    saved = [read(project.dir / f"trials/{id}/files/out/model.pt") for id in range(3)]
    assert saved == ["1\n", "2\n", "3\n"]


def test_a_large_file_that_runs_write_in_place_stops_the_study_with_its_remedy(project):
    state = project.write("out/state.dat", "m" * LARGE)
    script = "mkdir -p out; echo $1 >out/state.dat; echo loss=$(cat out/state.dat)"
    assert "`outputs: ['out/state.dat']`" in project.define(script, parallel=2).run(status=1).stderr
    assert set(project.column("value")) == {None} and read(state) == "m" * LARGE
    assert "warning" not in project.edit(outputs=["out/state.dat"]).run().stderr
    assert project.column("value") == [1, 2, 3] and read(state) == "m" * LARGE


@pytest.mark.parametrize(
    "path",
    [
        "'../models/best.pt'",
        "os.path.join(os.pardir, 'models', 'best.pt')",
        "ROOT / 'models' / 'best.pt'",
    ],
)
@pytest.mark.parametrize("size", [10, LARGE])
def test_a_model_beside_the_project_is_each_runs_own_and_the_users_stays(project, path, size):
    model = project.write("../models/best.pt", "m" * size)
    project.write("../models/offset.txt", "10")
    code = f"""
        import os, pathlib, sys
        HERE = pathlib.Path(__file__).resolve().parent
        {"ROOT = HERE.parent" if "ROOT" in path else ""}
        model = pathlib.Path({path})
        model.write_text(sys.argv[1])
        print("val_loss =", int(model.read_text()) + int(model.with_name("offset.txt").read_text()))
        """
    project.write("train.py", code)
    project.assay("init", "--", sys.executable, "train.py", 1)
    project.define(command=[sys.executable, "train.py", "{x}"], objective={"minimize": "val_loss"})
    assert "warning" not in project.edit(parallel=3).run().stderr
    assert project.column("value") == [11, 12, 13] and read(model) == "m" * size
    [saved] = [path for path in project.dir.glob("trials/1/files-above/**/*") if path.is_file()]
    assert saved.name == "best.pt" and read(saved) == "2"


def test_code_beside_the_project_is_frozen_with_it(project):
    project.write("../lib/offset.sh", "offset=10")
    project.define(". ../lib/offset.sh; echo loss=$(($1 + offset))", trials=1).run()
    project.write("../lib/offset.sh", "offset=20")
    assert "../lib/offset.sh has changed" in project.edit(trials=2).run().stderr
    project.edit(trials=3).run("--accept-changes")
    assert project.column("value") == [11, 12, 23]


def test_a_neighbour_that_the_code_only_mentions_is_not_copied(project):
    project.write("../data/a.txt", "10")
    project.write("data/a.txt", "20")
    project.define('ls .. >/dev/null\necho loss=$(cat "$(dirname "$0")/data/a.txt")').run()
    assert project.column("value") == [20] * 3 and not (project.dir / "code/1.above").exists()


def test_a_model_that_a_run_overwrites_at_a_full_path_has_a_backup(project):
    model = project.write("../saved/best.pt", "mine").resolve()
    weights = project.write("../hub/pretrained.pt", "5").resolve()
    said = project.define(f"echo $1 >{model}\necho loss=$(cat {weights})").run(status=1).stderr
    [backup] = project.dir.glob("code/1.backup/**/*.pt")
    assert read(backup) == "mine" and f"is safe in {backup.resolve()}." in said


def too_large_to_copy(path):
    os.truncate(path, 17 << 30)  # It is sparse, so it takes no room.
    return path.resolve()


@pytest.mark.parametrize(("key", "script"), [("outputs", "echo $1 >"), ("links", "test -s")])
def test_no_run_starts_beside_a_model_that_it_could_destroy(project, key, script):
    model = too_large_to_copy(project.write("big.pt", "mine"))
    said = project.define(f"{script} big.pt && echo loss=$1").run(status=2).stderr
    assert f"`{key}: ['big.pt']`" in said and not any(project.dir.glob("trials/*"))
    assert "warning" not in project.edit(**{key: ["big.pt"]}).run().stderr
    assert project.column("value") == [1, 2, 3] and model.stat().st_size == 17 << 30


def test_no_run_starts_if_a_model_at_a_full_path_cannot_be_backed_up(project):
    model = too_large_to_copy(project.write("../saved/best.pt", "mine"))
    said = project.define(f"echo $1 >{model}; echo loss=$1").run(status=2).stderr
    assert f"`links: ['{model}']`" in said and "{trial_dir}" in said
    assert "--log" in project.assay("init", "--", "./trial.sh", "1", status=2).stderr
    assert model.stat().st_size == 17 << 30
    project.edit(links=[str(model)]).run()


def test_a_model_at_a_full_path_is_found_out_unless_its_name_is_one_runs_own(project):
    saved = project.write("../saved/notes.txt", "").parent.resolve()
    script = 'echo $1 >"$2/$3.pt"; echo loss=$1'
    said = project.define(script, command=f"./trial.sh {{x}} {saved} best").run(status=1).stderr
    assert f"{saved}/best.pt was written" in said and "{trial_dir}" in said
    assert set(project.column("value")) == {None}
    assert "warning" not in project.edit(links=str(saved)).run().stderr
    project.edit(name="apart", links=None, command=f"./trial.sh {{x}} {saved} lr-0.{{x}}").run()
    assert project.column("value") == [1, 2, 3]


def test_a_stale_checkpoint_is_no_trials_start(project):
    project.write("last.ckpt", "2 -5\n")
    assert "`outputs: ['last.ckpt']`" in project.define(RESUMING).run(status=1).stderr
    assert set(project.column("value")) == {None}
    project.edit(outputs="last.ckpt").run()
    assert project.column("value") == [7, 17, 27]
    assert read(project.folder / "last.ckpt") == "2 -5\n"


def test_pretrained_weights_that_are_only_read_draw_no_word(project):
    project.write("weights/pretrained.pt", "5")
    project.write("data/train.bin", "x" * LARGE)
    project.define("echo loss=$(($(cat weights/pretrained.pt) * $1 + $(wc -c <data/train.bin)))")
    assert "warning" not in project.run().stderr
    assert project.column("value") == [LARGE + 5, LARGE + 10, LARGE + 15]
    assert project.json("best")["files"] is None


def test_paths_above_the_project_and_from_the_scripts_own_resolve(project):
    project.write("../data/a.txt", "10")
    project.write("assets/b.txt", "20")
    code = """
        import pathlib, sys
        root = pathlib.Path(__file__).resolve().parents[1]
        total = int(open("../data/a.txt").read()) + int((root / "assets/b.txt").read_text())
        (root / "model.txt").write_text(sys.argv[1])
        open("../beside.txt", "w").write(sys.argv[1])
        print("loss =", total + int(sys.argv[1]))"""
    project.write("src/train.py", code)
    project.define(command=[sys.executable, "src/train.py", "{x}"], parallel=3)
    assert "warning" not in project.run().stderr
    assert project.column("value") == [31, 32, 33] and written_by(project, 1) == ["model.txt"]
    assert [read(path) for path in project.dir.glob("trials/1/files-above/**/beside.txt")] == ["2"]
    assert not (project.folder / "../beside.txt").exists()


@pytest.mark.parametrize("blow", ["interrupt", "lost executor"])
def test_a_run_that_continues_finds_what_it_wrote(project, blow):
    driver = project.define(RESUMING, parameters={"x": [1]}, env={"HOLDS": 1}).start()
    project.await_ledger(1)
    if blow == "interrupt":
        send(driver.pid, signal.SIGINT)
        driver.wait()
        assert written_by(project, 0) == ["last.ckpt"]
        driver = project.start()
    else:
        kill(project.executors()[0]["pid"])
    project.finish(driver)
    assert project.output(0).count("epoch 1") == 1 and project.column("value") == [7]
    assert written_by(project, 0) == ["last.ckpt"]


def test_a_run_that_starts_over_begins_clean_and_its_earlier_files_stay(project):
    script = (
        "[ -e junk ] && exit 3; echo $ASSAY_ATTEMPT >junk; [ $ASSAY_ATTEMPT = 2 ] && echo loss=1"
    )
    project.define(script, parameters={"x": [1]}, retries=1).run()
    assert project.column("value") == [1]
    assert read(project.dir / "trials/0/attempts/1/files/junk") == "1\n"


def test_a_run_that_ends_with_its_executor_keeps_only_what_it_wrote(project):
    script = "echo $1 >model.txt; echo loss=$1; note; hold never"
    driver = project.define(script, parameters={"x": [1]}, grace="10m").start()
    project.await_ledger(1)
    executor = project.executors()[0]["pid"]
    send(executor, signal.SIGSTOP)
    project.command("stop", 0)
    kill(executor)
    driver.wait()
    assert written_by(project, 0) == ["model.txt"] and not list(project.dir.rglob("*assay-view"))


def test_keep_deletes_the_models_of_worse_trials_and_spares_their_tables(project):
    script = 'echo $1 >model.pt; printf "epoch,loss\\n1,$1\\n" >history.csv'
    project.define(script, keep={"best": 1}, metrics={"files": "history.csv"}, parallel=3).run()
    assert project.column("value") == [1, 2, 3]
    assert [written_by(project, id) for id in (0, 2)] == [
        ["history.csv", "model.pt"],
        ["history.csv"],
    ]


@pytest.mark.parametrize("pattern", ["logs/history.csv", "{work_dir}/logs"])
def test_metric_files_at_fixed_paths_are_each_runs_own_and_can_be_read_again(project, pattern):
    project.write("logs/history.csv", "epoch,loss,other\n1,-9,-9\n2,-9,-9\n")
    script = 'printf "epoch,loss,other\\n1,$1,$((9 - $1))\\n" >logs/history.csv'
    assert (
        "warning" not in project.define(script, metrics={"files": pattern}, parallel=3).run().stderr
    )
    assert project.column("value") == [1, 2, 3]
    project.edit(objective={"minimize": "other"}).run()
    assert project.column("value") == [8, 7, 6] and project.column("attempts") == [1, 1, 1]


def test_links_are_shared_with_the_project(project):
    script = "mkdir -p cache; echo $1 >>cache/seen; echo $1 >>counter; echo loss=$1"
    assert "warning" not in project.define(script, links=["cache", "counter"]).run().stderr
    assert read(project.folder / "cache/seen") == read(project.folder / "counter") == "1\n2\n3\n"
    assert project.json("best")["files"] is None


def test_a_download_by_every_run_is_pointed_out(project):
    script = (
        "mkdir -p data; [ -e data/set.gz ] || head -c 2000000 /dev/zero >data/set.gz; echo loss=$1"
    )
    assert project.define(script).run().stderr.count("`links: [data]`") == 1
    assert "warning" not in project.edit(name="shared", links="data").run().stderr


def test_outputs_that_would_fill_the_disk_draw_a_warning(project):
    room = os.statvfs(project.folder)
    # The file is sparse, so it takes no room.
    script = f"truncate -s {room.f_bavail * room.f_frsize} model.pt; echo loss=$1"
    assert "would fill the disk" in project.define(script).run().stderr


def test_each_call_of_a_function_has_a_view_of_its_own_in_one_worker(project):
    project.define_function(SAVING).run()
    assert project.column("value") == [1, 2, 3]
    assert len({metrics["pid"] for metrics in project.column("metrics")}) == 1
    assert read(project.dir / "trials/1/files/out/model.txt") == "2"
    assert not (project.folder / "out").exists() and not list(project.dir.rglob("*assay-view"))


def test_what_a_function_fetches_on_import_serves_all_of_its_calls(project):
    code = "open('data.txt', 'w').write('10')\ndef main(x): return x + int(open('data.txt').read())"
    project.define_function(code).run()
    assert project.column("value") == [11, 12, 13] and not (project.folder / "data.txt").exists()


def test_ranks_share_one_view(project):
    script = "touch from-$RANK; until [ -e from-0 -a -e from-1 ]; do sleep 0.02; done; echo loss=$1"
    project.define(script, resources={"ranks": 2}).run()
    assert written_by(project, 2) == ["from-0", "from-1"]


def test_a_large_data_set_is_linked_whole(project):
    for number in range(5001):
        project.write(f"images/{number}.jpg", "")
    driver = project.define("note $(readlink images); echo loss=$(ls images/ | wc -l)").start()
    project.finish(driver)
    assert set(project.ledger()) == {str(project.folder / "images")}
    assert project.column("value") == [5001] * 3


def test_a_running_trials_files_can_be_looked_at(project):
    project.define("echo $1 >model.txt; hold all; echo loss=$1").start()
    wait_for(lambda: read(project.dir / "trials/0/files/model.txt") == "1\n")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"outputs": "/tmp/out"}, "a plain path"),
        ({"outputs": "out/*.pt"}, "a plain path"),
        ({"links": "."}, "a plain path"),
        ({"outputs": "out", "links": "out/"}, "under both"),
    ],
)
def test_a_wrong_path_is_refused(project, keys, message):
    said = project.define(**keys).run(status=2).stderr
    assert "study.yaml:" in said and message in said


def test_a_link_that_a_run_makes_to_its_own_file_outlasts_the_view(project):
    project.define(
        'mkdir out; echo $1 >out/step-9; ln -s "$PWD/out/step-9" newest; echo loss=$1'
    ).run()
    assert read(project.json("best")["files"] + "/newest") == "1\n"


def test_init_leaves_out_a_model_that_is_too_large_to_copy(project):
    model = too_large_to_copy(project.write("model.pt", ""))
    said = project.define("echo $1 >model.pt; echo loss=$1").assay("init", "--", "./trial.sh", 1)
    assert "It runs without model.pt" in said.stderr and model.stat().st_size == 17 << 30


def test_the_projects_own_logs_are_no_part_of_the_studys_metrics(project):
    project.write("old/metrics.csv", "epoch,loss\n1,99\n")
    project.write("old/events.out.tfevents.1.host", "")
    project.define().run()
    curves = json.loads(project.assay("metrics", "runs/study", "--json").stdout)
    assert curves and [[1, 99]] not in curves.values()
    assert not list(project.dir.glob("code/**/*tfevents*"))


def test_the_users_old_logs_and_checkpoints_count_for_no_attempt(project):
    project.write("logs/old/history.csv", "epoch,acc\n1,99\n2,99\n3,99\n")
    project.write("out/step-900.pt", "-99")
    script = """
        mkdir -p logs/new; [ $ASSAY_ATTEMPT = 1 ] || exit 0
        printf 'epoch,acc\\n1,4\\n' >logs/new/history.csv; echo 5 >out/step-1.pt; hold never"""
    evaluate = {"command": "sh -c 'echo loss=$(cat $0)' {checkpoint}", "glob": "out/*.pt"}
    keys = {"metrics": {"files": "logs", "names": ["acc"]}, "parameters": {"x": [1]}}
    project.define(script, evaluate=evaluate | {"latest": True, "settle": "50ms"}, **keys)
    driver = project.start()
    wait_for(lambda: [metrics.get("loss") for metrics in project.column("metrics")] == [5])
    project.command("stop")
    project.finish(driver, status=130)
    project.run()
    [curves] = [trial["curves"] for trial in project.json("trials", "--curves")]
    assert curves["loss"] == [[1, 5]] and curves["acc"] == [[1, 4]]


def test_a_log_of_the_users_that_runs_append_to_gives_each_its_own_values(project):
    project.write("log.csv", "epoch,loss,other\n1,-9,-9\n2,-9,-9\n3,-9,-9\n")
    objective = {"minimize": "loss", "use": "best"}
    script = 'echo "1,$1,$((9 - $1))" >>log.csv'
    project.define(script, metrics={"files": "log.csv"}, objective=objective).run()
    assert project.column("value") == [1, 2, 3]
    project.edit(objective=objective | {"minimize": "other"}).run()
    assert project.column("value") == [8, 7, 6]


@pytest.mark.parametrize("is_warm", [False, True])
def test_whatever_a_run_does_to_its_view_the_next_finds_the_project(project, is_warm):
    project.write("data/a.txt", "10")
    project.write("b.txt", "20")
    code = """
        import shutil
        def main(x):
            total = int(open("data/a.txt").read()) + int(open("b.txt").read())
            os.makedirs("out/empty")
            shutil.rmtree("data"), os.symlink("out", "data")
            os.remove("b.txt"), os.mkdir("b.txt")
            return total + x
        if __name__ == "__main__":
            print("loss =", main(int(sys.argv[1])))"""
    project.define_function(code)
    if not is_warm:
        project.edit(function=None, command=[sys.executable, "train.py", "{x}"])
    project.run()
    assert project.column("value") == [31, 32, 33] and read(project.folder / "b.txt") == "20"
