"""`assay init` writes a study that runs unedited."""

import json
import signal
import sys

import pytest
import yaml
from harness import ASSAY, read, wait_for

TRAINING = """
for epoch in range(1, 4):
    print(f"epoch {epoch} train_loss={lr / epoch} val_acc={1 - lr / epoch} time=0.1")
"""
ARGPARSE = """
import argparse
early = argparse.ArgumentParser(add_help=False)
early.add_argument("--config")
early.parse_known_args()
parser = argparse.ArgumentParser(parents=[early])
parser.add_argument("--learning-rate", type=float, default=0.01)
parser.add_argument("-b", "--batch-size", type=int, default=32)
parser.add_argument("--eval-batch-size", type=int, default=32)
parser.add_argument("--optimizer", choices=["adam", "sgd"], default="sgd")
parser.add_argument("--layers", type=int, nargs="+", default=[8, 8])
parser.add_argument("--data", default="data")
parser.add_argument("--output-dir", default="out")
parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
parser.add_argument("--num-workers", type=int, default=4)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--epochs", type=int, default=3)
args = parser.parse_args()
lr = args.learning_rate
open(args.output_dir + "/model", "w").write("new")
"""
CLICK = """
import click
@click.command()
@click.option("--learning-rate", default=0.01)
@click.option("--batch-size", "-b", default=32)
@click.option("--optimizer", type=click.Choice(["adam", "sgd"]), default="sgd")
@click.option("--data", type=click.Path(), default="data")
def main(learning_rate, **_):
    return learning_rate
lr = main(standalone_mode=False)
"""
HELP = {
    "getopt": "  -r, --lr RATE  the step\n     (default: 0.05)\n  --out DIR  where (default: x)",
    "go": "  -lr float\n    \tthe step (default 0.05)\n  -workers int\n    \tthreads (default 2)",
    "abseil": "  --lr: The step size.\n    (default: '0.05')\n    (a number)",
    "typer": "│ --lr        FLOAT  [default: 0.05] │\n│ --help   Show this │",
    "joined": "  --lr=<rate>  The step size [default: 0.05].",
}


def init(project, *words, status=0):
    result = project.assay("init", "-o", "study.yaml", *words, status=status)
    return yaml.safe_load(read(project.folder / "study.yaml")), result.stderr


@pytest.mark.parametrize("parser", [ARGPARSE, CLICK], ids=["argparse", "click"])
def test_a_python_script_is_tuned_unedited(project, parser):
    project.write("train.py", parser + TRAINING)
    model = project.write("out/model", "old")
    study, said = init(project, "--", sys.executable, "train.py", "--data", "my {data}", "-b", 64)
    assert "trial run of up to 1m00s" in said and "warning" not in said
    assert read(model) == "old"
    assert study["parameters"] == {
        "learning_rate": {"float": [0.001, 0.1], "log": True},
        "batch_size": [32, 64, 128],
        "optimizer": ["adam", "sgd"],
    }
    assert study["objective"] == {"maximize": "val_acc"}
    lines = read(project.folder / "study.yaml").splitlines()
    assert all(
        "  # " in line for line in lines if not line.startswith(("#", "command", "parameters"))
    )

    assert "warning" not in project.run("--trials", 3).stderr
    assert project.column("params")[0] == {
        "learning_rate": 0.01,
        "batch_size": 64,
        "optimizer": "sgd",
    }
    assert "my {data}" in project.json("best")["command"]


@pytest.mark.parametrize("style", HELP)
def test_any_program_is_known_by_its_help(project, style):
    project.write("help", f"Usage: train [options]\n{HELP[style]}\n")
    script = '[ "$1" = --help ] && exec cat help; all="$*"; echo "loss=${all##*[ =]}"'
    project.define(script).folder.joinpath("study.yaml").unlink()
    study, _ = init(project, "--log", project.write("old.log", "loss=1\n"), "--", "./trial.sh")
    assert study["parameters"] == {"lr": {"float": [0.005, 0.5], "log": True}}
    project.run("--trials", 1)
    assert project.column("value") == [0.05]


def test_a_saved_log_takes_the_place_of_the_trial_run(project):
    project.write("train.py", ARGPARSE + "open('ran', 'w')")
    log = project.write(
        "old.log", "step 1 train loss 2.0 val loss 3.0\nstep 2 train loss 1.0 val loss 2.0\n"
    )
    answer = json.loads(
        project.assay("init", "--json", "--log", log, "--", sys.executable, "train.py").stdout
    )
    study = yaml.safe_load(answer["study"])
    assert study["objective"] == {"minimize": "loss"} and "metrics" not in study
    assert not (project.folder / "ran").exists() and not (project.folder / "study.yaml").exists()


def test_a_metric_that_is_only_in_a_file_is_found(project):
    script = "import os\nos.makedirs('logs/run', exist_ok=True)\n"
    script += "open('logs/run/history.csv', 'w').write(f'epoch,val_auc\\n1,0\\n2,{lr}\\n')"
    project.write("train.py", CLICK + script)
    study, _ = init(project, "--", sys.executable, "train.py")
    assert study["objective"] == {"maximize": "val_auc"}
    project.run("--trials", 2)
    assert project.column("value") == [
        params["learning_rate"] for params in project.column("params")
    ]


def test_a_file_is_preferred_to_a_progress_bar_with_fewer_digits(project):
    script = "print(f'Epoch 1: 100%|##| 2/2 [00:01<00:00, 2.0it/s, val_loss={lr:.1f}]')\n"
    script += "open('history.csv', 'w').write(f'epoch,val_loss\\n1,{lr}\\n')"
    project.write("train.py", CLICK + script)
    study, _ = init(project, "--", sys.executable, "train.py")
    assert study["metrics"] == {"files": ["history.csv"]}


def test_a_time_is_no_objective_even_if_it_is_called_a_cost(project):
    project.write("train.py", ARGPARSE)
    rounds = [f"round {n}\ntest acc: 0.{n}\ntime cost: 1{n}.5\n" for n in (1, 2, 3)]
    log = project.write("old.log", "".join(rounds))
    study, _ = init(project, "--log", log, "--", sys.executable, "train.py")
    assert study["objective"] == {"maximize": "acc"}


def test_a_study_in_another_folder_runs_where_init_did(project):
    project.write("train.py", CLICK + "open('train.py')\n" + TRAINING)
    (project.folder / "studies").mkdir()
    project.assay("init", "-o", "studies/first.yaml", "--", sys.executable, "train.py")
    assert "warning" not in project.assay("run", "studies/first.yaml", "--trials", 1).stderr


def test_a_script_that_never_ends_is_ended_once_it_has_shown_enough(project):
    project.write("train.py", "import time\nlr = len('x')" + TRAINING + "time.sleep(10000)")
    study, said = init(project, "--timeout", "1h", "--", sys.executable, "train.py")
    assert study["objective"] == {"maximize": "val_acc"} and "tunes nothing yet" in said
    project.assert_nothing_left()


def test_a_silent_script_is_ended_in_time_and_leaves_a_gap(project):
    _, said = init(project, "--timeout", "0.2s", "--", "sh", "-c", "sleep 10000 & wait", status=1)
    assert "showed no metric in its time" in said and "TODO" in read(project.folder / "study.yaml")
    project.assert_nothing_left()


def test_an_interrupt_ends_the_script_and_writes_nothing(project):
    child = project.spawn(
        ASSAY,
        "init",
        "-o",
        "study.yaml",
        "--",
        "sh",
        "-c",
        "touch $TEST_FOLDER/up; sleep 10000 & wait",
    )
    wait_for((project.folder / "up").exists)
    child.send_signal(signal.SIGINT)
    project.finish(child, status=130)
    project.assert_nothing_left()
    assert not (project.folder / "study.yaml").exists()


def test_a_failing_script_is_shown_and_nothing_is_written(project):
    project.write("train.py", ARGPARSE.replace('default="data"', "required=True"))
    study, said = init(project, "--", sys.executable, "train.py", status=1)
    assert study is None and "required: --data" in said


def test_a_file_is_never_overwritten(project):
    project.write("study.yaml", "mine")
    study, said = init(project, "--", "touch", "ran", status=2)
    assert study == "mine" and "is there already" in said and not (project.folder / "ran").exists()


SAVING = """
import argparse, os
parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.01)
parser.add_argument("--work-dir", default="out")
parser.add_argument("--save", default="model.pt")
args = parser.parse_args()
lr = args.lr
os.makedirs(args.work_dir, exist_ok=True)
for path in (args.work_dir + "/model.pt", args.save):
    with open(path, "w") as model:
        model.write(str(lr))
"""


@pytest.mark.parametrize("size", [7, 11_000_000])
def test_the_users_models_outlast_init_and_the_study_that_it_writes(project, size):
    project.write("train.py", SAVING + TRAINING)
    models = [project.write(name, "m" * size) for name in ("out/model.pt", "model.pt")]
    study, _ = init(project, "--", sys.executable, "train.py")
    assert study["outputs"] == ["model.pt", "out"]
    assert "warning" not in project.run("--trials", 3).stderr
    assert [read(model) for model in models] == ["m" * size] * 2
    best = project.json("best")
    assert float(read(best["files"] + "/out/model.pt")) == best["params"]["lr"]


def test_a_script_that_parses_by_hand_changes_no_file_either(project):
    script = "import sys\nlr = 0.1\nopen(sys.argv[1].split('=')[1] + '/model.pt', 'w').close()"
    project.write("train.py", script + TRAINING)
    model = project.write("out/model.pt", "trained")
    init(project, "--", sys.executable, "train.py", "--output_dir=out", status=None)
    assert read(model) == "trained"
