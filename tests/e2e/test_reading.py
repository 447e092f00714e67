"""A study reads one series of each metric, in one unit of steps, and says what is in doubt."""

import json
import re
import sys

import pytest
from harness import ROOT, kill, read, wait_for

LOGS = sorted(path.parent for path in ROOT.glob("tests/data/logs/*/expected.json"))
# Its text does not say which of two series is meant.
UNDECIDABLE = {"kind-sibling-names-differ-by-a-number"}
THREE_SPLITS = """
    for epoch in 1 2; do
      echo "epoch $epoch | train acc: 0.9$epoch"; echo "epoch $epoch | valid acc: 0.$1$epoch"
    done
    echo "test acc: 0.1"
"""


def curves(project, name="loss"):
    return [trial["curves"].get(name, []) for trial in project.json("trials", "--curves")]


def warnings(result):
    return [line for line in result.stderr.splitlines() if line.startswith("warning")]


@pytest.mark.parametrize("case", LOGS, ids=lambda case: case.name)
def test_a_frameworks_log_is_read_with_no_setting_and_no_needless_warning(project, case):
    expected = json.loads(read(case / "expected.json"))
    source = next(path for path in case.iterdir() if path.name != "expected.json")
    keys = {"command": ["cat", str(source)]}
    if source.name != "output.log":
        keys["command"] = ["cp", "-r", "--no-preserve=mode", str(source), "{trial_dir}/"]
        keys["metrics"] = {"files": [source.name]}
    result = project.edit(objective={"minimize": expected["metric"]}, trials=1, **keys).run()
    assert curves(project, expected["metric"]) == [expected["points"]]
    assert len(warnings(result)) == (case.name in UNDECIDABLE)


def test_the_lines_are_named_once_and_a_doubt_stays_until_it_is_settled(project):
    script = """
        for epoch in 1 2; do
          echo "epoch $epoch | cats acc: 0.$1$epoch"; echo "epoch $epoch | dogs acc: 0.9$epoch$1"
        done
    """
    first = project.define(script, objective={"maximize": "acc"}).run()
    assert project.column("value") == [0.12, 0.22, 0.32]
    assert first.stderr.count("'acc' is read from `epoch 2 | cats acc: 0.12`, by epoch: 2 p") == 1
    (doubt,) = warnings(first)
    assert "{acc: 'dogs acc'}" in doubt
    assert "In doubt: 'acc' could mean" in project.command("best").stdout
    assert len(project.json("status")["doubts"]) == 1
    assert "is read from" not in project.edit(parameters={"x": [1, 2, 3, 4]}).run().stderr

    project.edit(parameters={"x": [1, 2, 3, 4, 5]}, metrics={"lines": {"acc": "dogs acc"}}).run()
    assert project.column("value") == [0.921, 0.922, 0.923, 0.924, 0.925]
    assert project.json("status")["doubts"] == []


def test_validation_is_read_beside_training_and_a_test_with_no_doubt(project):
    assert warnings(project.define(THREE_SPLITS, objective={"maximize": "acc"}).run()) == []
    assert project.column("value") == [0.12, 0.22, 0.32]


def test_check_lists_every_series(project):
    project.define(THREE_SPLITS, objective={"maximize": "acc"})
    log = "lr=0.1\nepoch 1 train acc 0.9\nepoch 1 val acc 0.5\nepoch 2 val acc 0.6\n"
    listed = project.json("check", "--log", project.write("old.log", log))["series"]
    assert [
        [row[key] for key in ("name", "line", "step", "points", "chosen")] for row in listed
    ] == [
        ["acc", "epoch 2 val acc 0.6", "epoch", 2, True],
        ["acc", "epoch 1 train acc 0.9", "epoch", 1, False],
        ["lr", "lr=0.1", None, 1, False],
    ]
    assert re.search(r"\* acc \(validation\)", project.command("check", "--log", "old.log").stdout)


def test_each_setting_that_check_offers_reads_what_it_says(project):
    log = "[1] loss:0.9\n[2] loss:0.5\n[3] loss:0.6\nBest iteration:\n[2] loss:0.5\n"
    log = project.write("old.log", log * 2)
    project.define("true")
    listed = project.json("check", "--log", log)["series"]
    assert any("except" in row["lines"] for row in listed)
    for row in listed:
        project.edit(metrics=row["setting"])
        assert len(project.json("check", "--log", log)["points"]["loss"]) == row["points"]


def test_check_offers_a_pattern_for_each_number_beside_a_name_that_is_not_read(project):
    log = project.write("old.log", "loss moved 0.9 ~ 0.5\nloss moved 0.5 ~ 0.25\n")
    project.define("true")
    assert "by a pattern" in project.command("check", "--log", log).stdout
    curves = []
    for row in project.json("check", "--log", log)["series"]:
        if row["name"] == "loss":
            project.edit(metrics=row["setting"])
            curves.append(project.json("check", "--log", log)["points"]["loss"])
    assert curves == [[[1, 0.9], [2, 0.5]], [[1, 0.5], [2, 0.25]]]


@pytest.mark.parametrize("order", [[1, 2], [2, 1]])
def test_a_trial_that_never_evaluates_does_not_win_on_its_training_loss(project, order):
    script = 'echo "epoch 1 train loss=0.0$1"; [ $1 = 1 ] || echo "epoch 1 val loss=5"'
    result = project.define(script, parameters={"x": order}).run()
    trials = {trial["params"]["x"]: trial for trial in project.json("trials", "--curves")}
    assert project.json("best")["value"] == 5
    assert not trials[1]["eligible"] and "metrics.lines" in result.stdout + result.stderr


def test_parallel_trials_are_not_judged_by_training_lines_before_the_first_evaluation(project):
    script = """
        for epoch in 1 2 3 4; do echo "epoch $epoch train loss=$1"; done
        note ready; hold evaluation; echo "epoch 4 val loss=$((10 - $1))"
    """
    driver = project.define(script, stopping="asha", parallel=3).start()
    wait_for(lambda: project.column("steps") == [4, 4, 4])
    assert project.column("stop") == [None] * 3
    project.release("evaluation")
    project.finish(driver)
    assert project.json("best")["params"] == {"x": 3}
    assert curves(project) == [[[4, 9]], [[4, 8]], [[4, 7]]]


def test_the_choice_outlasts_a_crash_and_holds_before_a_trials_first_evaluation(project):
    script = """
        echo "epoch 1 train loss=0"
        [ $1 = 1 ] || { echo '@assay {"ready": 1}'; hold $1; }
        echo "epoch 1 val loss=$1"
    """
    driver = project.define(script).start()
    wait_for(lambda: project.column("metrics")[1:] == [{"ready": 1}])
    kill(driver.pid)
    project.release(2)
    driver = project.start("--no-adopt")
    wait_for(lambda: project.column("metrics")[2:] == [{"ready": 1}])
    project.release(3)
    project.finish(driver)
    assert curves(project) == [[[1, 1]], [[1, 2]], [[1, 3]]]


def test_a_file_before_its_first_evaluation_gives_no_training_loss(project):
    script = """
        cd $ASSAY_TRIAL_DIR; mkdir eval; printf 'step,loss\\n1,0\\n' >log.csv
        [ $1 = 2 ] || printf "step,loss\\n1,$1\\n" >eval/log.csv
    """
    project.define(script, metrics={"files": "**/log.csv"}).run()
    assert project.column("value") == [1, None, 3]


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("log.csv", "epoch,mode,loss\n1,train,9\n1,val,5\n2,train,8\n2,val,4\n2,test,7\n"),
        (
            "log.jsonl",
            "".join(
                json.dumps({"epoch": epoch, "split": split, "loss": loss}) + "\n"
                for epoch, split, loss in [
                    (1, "train", 9),
                    (1, "val", 5),
                    (2, "val", 4),
                    (2, "test", 7),
                ]
            ),
        ),
    ],
    ids=["csv", "json"],
)
def test_rows_that_name_their_split_are_told_apart(project, name, rows):
    project.write(name, rows)
    project.define(f"cp {name} $ASSAY_TRIAL_DIR", metrics={"files": name}, trials=1).run()
    assert curves(project) == [[[1, 5], [2, 4]]]


BATCHES = """
    cd $ASSAY_TRIAL_DIR; echo epoch,step,loss >log.csv
    for epoch in 1 2 3; do echo $epoch,$((epoch * $1)),$((9 - epoch)) >>log.csv; done
"""


def steps(project):
    return [[step for step, _ in curve] for curve in curves(project)]


def test_files_compare_trials_by_epoch_and_a_later_number_of_steps_keeps_that(project):
    project.define(BATCHES, parameters={"x": [10, 20]}, metrics={"files": "log.csv"})
    assert warnings(project.run()) == []
    assert warnings(project.edit(parameters={"x": [10, 20, 30]}, total_steps=100).run()) == []
    assert steps(project) == [[1, 2, 3]] * 3
    assert project.json("status")["steps"] == 9


def test_a_stopping_key_does_not_change_what_a_step_means(project):
    keys = {"parameters": {"x": [10]}, "stopping": {"max_steps": 30}}
    assert warnings(project.define(BATCHES, metrics={"files": "log.csv"}, **keys).run()) == []
    assert steps(project) == [[1, 2, 3]]
    project.edit(metrics={"files": "log.csv", "step": "step"}).run()
    assert steps(project) == [[10, 20, 30]]


def test_events_take_the_epoch_that_is_logged_beside_them_even_if_it_comes_late(project):
    script = """
        import os, sys, time
        from tensorboardX import SummaryWriter
        with SummaryWriter(os.environ["ASSAY_TRIAL_DIR"] + "/tb", flush_secs=0.01) as writer:
            for epoch in range(3):
                writer.add_scalar("loss", 9 - epoch, (epoch + 1) * int(sys.argv[1]))
                while not os.path.exists(os.environ["TEST_FOLDER"] + "/open-epoch"):
                    time.sleep(0.02)
                writer.add_scalar("epoch", epoch, (epoch + 1) * int(sys.argv[1]))
    """
    project.write("train.py", script)
    keys = {"parameters": {"x": [10, 70]}, "metrics": {"files": "tb"}}
    driver = project.define(command=[sys.executable, "train.py", "{x}"], **keys).start()
    wait_for(lambda: project.column("steps") == [1])
    project.release("epoch")
    project.finish(driver)
    assert curves(project) == [[[0, 9], [1, 8], [2, 7]]] * 2


def test_a_run_of_one_epoch_goes_by_its_steps(project):
    script = 'n=0; for v in 9 3 6; do echo "epoch 0 step $((n += 100)) loss=$((v + $1))"; done'
    result = project.define(script, objective={"minimize": "loss", "use": "best"}).run()
    assert project.column("value") == [4, 5, 6] and warnings(result) == []
    assert steps(project) == [[100, 200, 300]] * 3


def test_durations_in_different_units_compare(project):
    project.define("echo loss=$1", parameters={"x": ["900ms", "1.2s", "0:02"]}).run()
    assert project.column("value") == pytest.approx([900, 1200, 2000])


def test_last_is_the_last_report_and_mean_counts_every_one(project):
    script = "for pair in 8:90 8:70 16:50 16:10 4:30; do echo step=${pair%:*} loss=${pair#*:}; done"
    project.define(script, trials=1).run()
    assert project.column("value") == [30]
    project.edit(objective={"minimize": "loss", "use": "mean"}).run()
    assert project.column("value") == [50]
    project.run("--trials", 2)
    assert project.column("value") == [50, 50]


@pytest.mark.parametrize("report", ["echo loss=$loss", 'echo "{\\"loss\\": $loss}" >>log.jsonl'])
def test_a_resumed_run_with_no_step_goes_on_counting(project, report):
    script = f"""
        export TEST_FOLDER=$PWD; cd $ASSAY_TRIAL_DIR; rm -f log.jsonl; touch log.jsonl
        if [ -e checkpoints/saved ]; then set -- 6 7; else set -- 9 1 4; fi
        for loss; do {report}; done
        [ -e checkpoints/saved ] || {{ touch checkpoints/saved; hold never; }}
    """
    driver = project.define(script, trials=1, metrics={"files": "log.jsonl"}).start()
    wait_for(lambda: project.column("steps") == [3] and list(project.dir.rglob("saved")))
    project.command("stop")
    project.finish(driver, status=130)
    project.run()
    assert curves(project) == [[[1, 9], [2, 1], [3, 4], [4, 6], [5, 7]]]


@pytest.mark.parametrize(("use", "value"), [("last", 2), ("best", 2), ("mean", 3)])
def test_a_nan_is_a_divergence_only_after_a_number_or_with_none(project, use, value):
    values = ["nan nan 4 2", "4 nan", "nan nan"]
    project.define("for loss in $1; do echo loss=$loss; done", parameters={"x": values})
    project.edit(objective={"minimize": "loss", "use": use}).run()
    assert project.column("state") == ["completed", "diverged", "diverged"]
    assert project.column("value") == [value, None, None]


@pytest.mark.parametrize("rule", ["auto", "asha", "median"])
def test_a_stop_names_one_step_that_was_reported(project, rule):
    script = """
        for step in 0 50; do echo step $step loss=$(($1 * 100 - step)); done
        [ $1 -lt 9 ] || hold never
        for step in 100 150 200; do echo step $step loss=$(($1 * 100 - step)); done
    """
    stopping = {"rule": rule, "min_trials": 3} if rule == "median" else rule
    result = project.define(script, parameters={"x": [3, 2, 1, 9]}, stopping=stopping).run()
    stopped = project.json("trials")[3]
    assert stopped["stop"]["step"] == 50 and re.findall(r"step (\d+)", stopped["reason"]) == ["50"]
    assert "trial 3 stopped at step 50" in result.stderr
    header, *rows = (line.split() for line in project.command("trials").stdout.splitlines())
    assert rows[3][header.index("steps")] == "50"


def test_a_bare_number_warns_once_and_the_setting_that_it_gives_settles_that(project):
    (warning,) = warnings(project.define("echo $1").run())
    assert project.column("value") == [1, 2, 3] and r"{loss: '^(\S+)$'}" in warning
    assert (
        warnings(project.edit(name="other", metrics={"patterns": {"loss": r"^(\S+)$"}}).run()) == []
    )
    assert project.column("value") == [1, 2, 3]


def test_a_name_that_is_not_found_comes_with_the_setting_that_reads_it(project):
    said = project.define('echo "loss -> [run A] 0.$1"').run(status=1).stderr
    assert "The closest line is `loss -> [run A] 0.1`" in said
    pattern = re.search(r"`metrics.patterns: \{loss: '(.*?)'\}`", said)[1]
    checked = project.command("check", "--log", project.dir / "trials/0/output.log").stderr
    assert pattern in checked and "never appears" not in checked
    project.edit(name="other", metrics={"patterns": {"loss": pattern}}).run()
    assert project.column("value") == [0.1, 0.2, 0.3]


@pytest.mark.parametrize(
    "table",
    [
        "epoch | rate | loss/acc\\n1 | 0.01 | 0.$1  0.9",
        "round,phase,data,net,loss,note\\n1,fit,a,b,,x\\n1,eval,a,b,0.$1,",
    ],
)
def test_a_column_that_is_not_read_comes_with_the_setting_that_reads_it(project, table):
    said = project.define(f'printf "{table}\\n"').run(status=1).stderr
    assert "It heads a column" in said
    pattern = re.search(r"`metrics.patterns: \{loss: '(.*?)'\}`", said)[1]
    project.edit(metrics={"patterns": {"loss": pattern}}).run()
    assert project.column("value") == [0.1, 0.2, 0.3]


def test_the_counted_steps_that_are_offered_for_a_long_log_reach_its_end(project):
    lines = (f"epoch {index // 1000} loss={1 / (index + 1)}\n" for index in range(5000))
    log = project.write("long.log", "".join(lines))
    assert "For steps from 1 to 5000," in project.define().command("check", "--log", log).stdout


def test_mlflows_store_is_read_under_the_same_names_in_every_trial(project):
    script = """
        run=$ASSAY_TRIAL_DIR/mlruns/0/$(printf %032x $RANDOM); mkdir -p $run/{metrics/val,params}
        printf "1700000000000 9 0\\n1700000000001 $1 0\\n" >$run/metrics/val/loss
        echo 1 >$run/params/x
    """
    project.define(script, objective={"minimize": "val/loss"}, metrics={"files": "mlruns"})
    assert warnings(project.run()) == []
    assert curves(project, "val/loss") == [[[1, 9], [2, x]] for x in (1, 2, 3)]
    assert project.column("metrics")[0].keys() == {"val/loss", "seconds", "peak_memory"}


@pytest.mark.parametrize("channel", ["stdout", "stderr"])
def test_a_logger_with_two_handlers_gives_each_point_once(project, channel):
    # The root logger prints again, on stderr, what the script's own handler has printed.
    script = f"""
import logging, sys
logging.basicConfig(level=logging.INFO)
log = logging.getLogger("fit")
log.addHandler(logging.StreamHandler(sys.{channel}))
for loss in (0.9, 0.7, 0.7, 0.5, 0.4):
    log.info("val loss %.2f", loss * int(sys.argv[1]))
"""
    project.write("fit.py", script)
    result = project.define(f'{sys.executable} fit.py "$1"', parameters={"x": [1, 2]}).run()
    assert not warnings(result)
    assert sorted(curves(project)) == [
        [[1, 0.9], [2, 0.7], [3, 0.7], [4, 0.5], [5, 0.4]],
        [[1, 1.8], [2, 1.4], [3, 1.4], [4, 1.0], [5, 0.8]],
    ]
