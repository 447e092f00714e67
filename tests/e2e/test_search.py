"""Which trials run, with which commands, and what is reported of them."""

import csv
import json
import shutil
import subprocess

import pytest
from harness import ROOT, read

RANDOM = {"search": "random", "parameters": {"x": {"float": [1e-5, 1], "log": True}}}


def test_a_sweep_leaves_the_documented_files(project):
    result = project.define("echo epoch=1 loss=9; echo epoch=2 loss=$1", parallel=2).run()
    assert "Best: trial 0, loss=1" in result.stdout and "./trial.sh 1" in result.stdout
    assert "[3/3]" in result.stderr and "\x1b" not in result.stderr
    folder = project.dir / "trials/1"
    assert json.loads(read(folder / "hparams.json")) == {"x": 2}
    assert json.loads(read(folder / "result.json"))["value"] == 2
    assert read(folder / "metrics.csv") == "step,loss\n1,9.0\n2,2.0\n"
    assert project.command("logs", 1).stdout == "epoch=1 loss=9\nepoch=2 loss=2\n"
    assert json.loads(read(project.dir / "result.json"))["best"]["params"] == {"x": 1}
    assert read(project.dir / "trials.csv") == project.command("trials", "--csv").stdout
    executors = "".join(map(read, project.dir.glob("executors/*.log")))
    assert 'trial 1 starts, attempt 1, with {"x":2}' in executors
    assert "trial 1 completed with final metric loss=2.0" in executors
    assert "closed" not in project.log()
    assert project.processes() == []


def test_no_file_is_needed(project):
    words = ["--maximize", "acc", "-p", "lr=log(1e-5,1e-1)", "-p", "opt=adam,sgd", "--trials", 4]
    project.assay("run", *words, "--name", "study", "--", "echo", "acc={lr}", "{opt}")
    trials = json.loads(project.assay("trials", project.dir, "--json").stdout)
    assert [trial["value"] for trial in trials] == [trial["params"]["lr"] for trial in trials]
    best = json.loads(project.assay("best", project.dir, "--json").stdout)
    assert len(trials) == 4 and best["value"] == max(trial["value"] for trial in trials)


def test_a_seed_gives_the_same_trials_whatever_parallel_is_and_across_a_resume(new_project):
    one, many, split = (new_project(name).define(seed=7, trials=20, **RANDOM) for name in "abc")
    one.run()
    many.run("--parallel", 8)
    split.run("--trials", 10)
    split.run()
    assert one.column("params") == many.column("params") == split.column("params")
    assert len(set(one.column("value"))) == 20
    assert set(split.column("attempts")) == {1}


def test_random_search_ends_when_the_space_is_used_up(project):
    assert "every configuration has been tried" in project.define(search="random").run().stdout
    assert sorted(project.column("value")) == [1, 2, 3]


def test_inactive_and_forbidden_points_use_no_budget(project):
    parameters = {
        "opt": ["adam", "sgd"],
        "momentum": {"choice": [0.1, 0.5, 0.9, 0.99], "when": 'opt == "sgd"'},
        "twice": {"expr": "momentum * 2", "arg": False},
    }
    project.define(
        'note "$@"; echo loss=0',
        command="./trial.sh {args}",
        parameters=parameters,
        constraints=["momentum < 0.95"],
    ).run()
    sgd = [f"--opt=sgd --momentum={momentum}" for momentum in (0.1, 0.5, 0.9)]
    assert project.ledger() == ["--opt=adam", *sgd]
    assert project.column("params")[2]["twice"] == 1.0


def test_rows_go_together_and_start_with_goes_first(project):
    rows = [{"model": name, "lr": lr} for name, lr in (("s", 0.1), ("m", 0.2), ("l", 0.3))]
    parameters = {"pair": {"rows": rows}, "x": [1, 2]}
    project.define(parameters=parameters, start_with=[{"model": "l", "lr": 0.3, "x": 2}]).run()
    params = project.column("params")
    assert len(params) == 6 and params[0] == {"model": "l", "lr": 0.3, "x": 2}


def test_a_value_stays_text_in_the_command_the_csv_and_the_line_that_reproduces_it(project):
    text = "=1+1; $(touch hacked) '{x}' \"a,b\""
    project.define('note "$#|$1|$V"; echo loss=1', parameters={"x": text}, env={"V": "{x}"}).run()
    subprocess.run(project.json("best")["command_line"], shell=True, cwd=project.folder, check=True)
    assert project.ledger() == [f"1|{text}|{text}"] * 2
    assert next(csv.DictReader(read(project.dir / "trials.csv").splitlines()))["x"] == "'" + text
    assert not (project.folder / "hacked").exists()


def test_placeholders_and_environment_agree(project):
    names = "$ASSAY_TRIAL $ASSAY_TRIAL_DIR $ASSAY_CHECKPOINT_DIR $ASSAY_SEED $ASSAY_PARAMS_FILE"
    project.define(
        f'note "$@"; note {names} $ASSAY_ATTEMPT; echo loss=0',
        command="./trial.sh {trial} {trial_dir} {checkpoint_dir} {seed} {params_file} 1",
        parameters={},
    ).run()
    given, inherited = project.await_ledger(2)
    assert given == inherited and given[1] == str(project.dir / "trials/0")


def test_two_hundred_parameters_give_a_short_path(project):
    parameters = {f"a_rather_long_name_{index}": [0, 1] for index in range(200)}
    project.define("echo loss=$#", command="./trial.sh {args}", parameters=parameters, trials=1)
    project.run()
    assert project.column("value") == [200]
    assert project.column("dir") == [str(project.dir / "trials/0")]


@pytest.mark.parametrize(("use", "value"), [("last", 0.6), ("best", 0.9), ("mean", 2 / 3)])
def test_use_picks_the_value(project, use, value):
    project.define("printf 'acc=%s\\n' 0.5 0.9 0.6", objective={"maximize": "acc", "use": use})
    project.run()
    assert project.json("best")["value"] == pytest.approx(value)


def test_the_summary_says_when_best_would_name_another_winner(project):
    project.define("echo loss=-$1; echo loss=$1")
    assert "With `use: best` the winner would be trial 2" in project.run().stdout


def test_several_objectives_give_the_pareto_set(project):
    objectives = [{"minimize": "loss"}, {"maximize": "acc"}]
    project.define("echo loss=$1 acc=$(($1 == 2 ? 0 : $1))", objective=objectives).run()
    assert [trial["value"] for trial in project.json("best")] == [[1, 1], [3, 3]]


def test_parallel_auto_stays_within_the_affinity(project):
    project.define(parallel="auto").prefix = ["taskset", "-c", "0"]
    assert "1 at a time" in project.command("check").stdout


def test_an_ablation_runs_the_baseline_first_and_shows_each_difference(project):
    ablation = {
        "features": ["age", "sex"],
        "layers": ["dense_1", "dense_2"],
        "groups": {"dense": "dense_*"},
        "variants": {"more": {"x": 5}, "other": {"command": "echo loss=0"}},
    }
    project.define(
        'note "$1|$2|$4"; echo loss=$((${#1} + ${#2} + $3))',
        command="./trial.sh {ablated_features} {ablated_layers} {x} {seed}",
        search="ablation",
        parameters={"x": 1},
        ablation=ablation,
    ).run()
    deltas = {row["name"]: row["delta"] for row in project.json("ablation")}
    assert deltas == dict(
        baseline=0, age=3, sex=3, dense_1=7, dense_2=7, dense=15, more=4, other=-1
    )
    assert project.ledger()[0].startswith("||")
    assert len({line.split("|")[2] for line in project.ledger()}) == 1
    assert "worse than the baseline" in project.command("ablation").stdout


@pytest.mark.parametrize("study", ["study.yaml", "grid.yaml", "ablation.yaml"])
def test_the_examples_run(project, study):
    ignored = shutil.ignore_patterns("runs")
    shutil.copytree(ROOT / "examples/digits", project.folder, ignore=ignored, dirs_exist_ok=True)
    status = json.loads(project.assay("run", study, "--trials", 2, "--json").stdout)
    assert status["counts"]["completed"] == 2 and status["best"]["value"] > 0


def test_the_example_with_folds_ends_with_a_rerun(project):
    ignored = shutil.ignore_patterns("runs")
    shutil.copytree(ROOT / "examples/folds", project.folder, ignore=ignored, dirs_exist_ok=True)
    # The limit is lifted, so that the test does not depend on the machine's speed.
    project.run("--trials", 1, "--set", "require=[predict_ms < 1e6]")
    best = project.json("best")
    assert (best["n"], best["feasible"], best["guess"]["trial"]) == (5, True, 0)
    rerun = project.json("rerun", "-o", "final", "--set", "fold=3")
    assert rerun["value"] == best["values"][3] > 0.8
    assert list((project.folder / "final").rglob("forest.pickle"))


@pytest.mark.parametrize("search", ["random", "auto", "tpe"])
def test_a_narrow_constrained_space_is_sampled_evenly(project, search):
    shares = {f"w{k}": {"float": [0, 1]} for k in range(12)}
    keys = {"parameters": shares, "constraints": [" + ".join(shares) + " <= 1"], "seed": 1}
    project.define_function("def main(**w):\n    return 1", search=search, trials=20, **keys).run()
    points = [list(params.values()) for params in project.column("params")]
    assert all(sum(point) <= 1 for point in points)
    # On the simplex each share has a mean of 1/13.
    assert all(0.02 < sum(column) / 20 < 0.2 for column in zip(*points, strict=True))


def test_tpe_steers_away_from_crashes(project):
    code = "def main(b, w):\n    assert b * w <= 20000\n    return 1 / (b * w)"
    keys = {"parameters": {"b": {"int": [8, 256]}, "w": {"int": [16, 512]}}, "give_up_after": 0}
    project.define_function(code, search="tpe", trials=60, seed=1, **keys).run()
    assert (
        project.column("state")[20:].count("failed") < 10
        and project.json("best")["value"] < 1 / 18000
    )
