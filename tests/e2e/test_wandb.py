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
