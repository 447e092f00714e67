"""Scripts written for the real `wandb` package, in a network namespace that has only loopback."""

import subprocess
import sys

import pytest

SCRIPT = """
import wandb

wandb.login()
with wandb.init(project="toy", config={"lr": 99, "epochs": 3}, mode="online") as run:
    wandb.config.update({"lr": 98})
    for epoch in range(1, wandb.config.epochs + 1):
        wandb.log({"val": {"loss": wandb.config.lr / epoch}, "note": "text"})
    run.log({"size": run.config["opt"]["size"]})
    run.summary["score"] = 7
"""
ISOLATED = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@pytest.fixture
def isolated(project):
    if subprocess.run([*ISOLATED, "true"], check=False).returncode != 0:
        pytest.skip("network namespaces cannot be made here")
    project.prefix = ISOLATED
    project.env |= {"WANDB_ERROR_REPORTING": "false", "HOME": str(project.folder)}
    return project


@pytest.mark.parametrize("mode", ["offline", "disabled"])
def test_an_imported_sweep_runs_its_script_unedited(isolated, mode):
    isolated.write("train.py", SCRIPT)
    sweep = f"""
    method: grid
    metric: {{name: val.loss}}
    command: [{sys.executable}, train.py]
    parameters:
      lr: {{values: [3, 6]}}
      opt: {{parameters: {{size: {{value: 5}}}}}}
    """
    isolated.write("sweep.yaml", sweep)
    isolated.write("study.yaml", isolated.assay("import", "sweep.yaml").stdout)
    isolated.run("--set", f"wandb.mode={mode}", "--parallel", 2)
    trials = isolated.json("trials", "--curves")
    assert [trial["value"] for trial in trials] == [1, 2]
    assert [value for _, value in trials[1]["curves"]["val.loss"]] == [6, 3, 2]
    assert (trials[0]["metrics"]["size"], trials[0]["metrics"]["score"]) == (5, 7)
    assert not (isolated.folder / "wandb").exists()


def test_a_script_with_no_other_route_is_served_unasked(isolated):
    isolated.write("train.py", "import wandb\nwandb.init()\nwandb.log({'loss': wandb.config.x})")
    isolated.define(command=[sys.executable, "train.py"], parameters={"x": [4, 5]}).run()
    assert isolated.column("value") == [4, 5]


SCORED = """
import wandb

run = wandb.init()
wandb.define_metric("val/*", step_metric=wandb.define_metric("round"))
wandb.define_metric("val/loss", summary="min")
run.define_metric("val/acc", summary="max,mean")
for index, value in enumerate([5, 1, 3]):
    wandb.log({"round": 10 * index}, commit=False)
    wandb.log({"val/loss": value, "val/acc": value, "score": value})
run.summary["score"] = 9
run.summary["once"] = 2
run.summary.update(d={"later": 4})
wandb.log({"x": 1}, step=100)
wandb.log({"x": 2}, step=50)
wandb.log({"y": 3})
wandb.log({"y": 4})
run.finish()
"""


@pytest.mark.parametrize("mode", ["offline", "disabled"])
def test_a_run_is_scored_as_wandb_scores_it(isolated, mode):
    isolated.write("train.py", SCORED)
    keys = {"parameters": None, "objective": {"minimize": "val/loss"}, "wandb": mode}
    assert (
        "warning" not in isolated.define(command=[sys.executable, "train.py"], **keys).run().stderr
    )
    (trial,) = isolated.json("trials", "--curves")
    assert trial["value"] == 1
    last = {
        "score": 9,
        "later": 4,
        "val/loss.min": 1,
        "val/acc.max": 5,
        "val/acc.mean": 3,
        "val/acc": 3,
    }
    assert trial["metrics"].items() >= last.items()
    curves = {
        "val/loss": [[0, 5], [10, 1], [20, 3]],
        "val/loss.min": [[0, 5], [10, 1], [20, 1]],
        "score": [[1, 5], [2, 1], [3, 3]],
        "once": [[1, 2]],
        "x": [[100, 1]],
        "y": [[100, 3], [101, 4]],
    }
    assert {name: trial["curves"][name] for name in curves} == curves
