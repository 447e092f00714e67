"""`assay init` finds parameters wherever a project keeps them, and its study runs unedited."""

import json
import os
import pty
import subprocess
import sys

import pytest
import yaml
from harness import ASSAY, PATIENCE, read

REPORT = """
for epoch in 1, 2, 3:
    print(f"epoch {epoch} val_loss {lr + 3 - epoch}")
"""
ARGPARSE = "import argparse\nparser = argparse.ArgumentParser()\n"
TAKES_LR = ARGPARSE + "parser.add_argument('--lr', type=float, default=0.01)\n"
PLAIN = TAKES_LR + "lr = parser.parse_args().lr" + REPORT
NAMES_FILE = ARGPARSE + "parser.add_argument('--config')\npath = parser.parse_args().config\n"


def notebook(*cells):
    cells = [{"cell_type": "code", "metadata": {}, "source": cell, "outputs": []} for cell in cells]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


# In each, the user's own command trains with a rate of 0.25.
PROJECTS = {
    "yaml": (
        "python3 train.py --config base.yaml",
        {
            "train.py": NAMES_FILE
            + "import yaml\nlr = yaml.safe_load(open(path))['optim']['lr']"
            + REPORT,
            "base.yaml": "optim:\n  lr: 0.25  # A remark.\n",
        },
    ),
    "toml": (
        "python3 train.py --config base.toml",
        {
            "train.py": NAMES_FILE
            + "import tomllib\nlr = tomllib.load(open(path, 'rb'))['optim']['lr']"
            + REPORT,
            "base.toml": "title = 'é'\r\n[optim]\r\nlr = 0.25 # A remark.\r\n",
        },
    ),
    "json": (
        "python3 train.py base.json",
        {
            "train.py": "import json, sys\nlr = json.load(open(sys.argv[1]))['learning_rate']"
            + REPORT,
            "base.json": '{"learning_rate": 0.25}',
        },
    ),
    "constants": (
        "python3 train.py",
        {"train.py": "LEARNING_RATE = 0.25\nlr = LEARNING_RATE" + REPORT},
    ),
    "dataclass": (
        "python3 train.py",
        {
            "train.py": "import dataclasses\n@dataclasses.dataclass\nclass Config:\n"
            "    lr: float = 0.25\nlr = Config().lr" + REPORT
        },
    ),
    "notebook": ("train.ipynb", {"train.ipynb": notebook("%matplotlib inline\nlr = 0.25", REPORT)}),
    "a wrapper's variable": (
        "sh run.sh",
        {"train.py": PLAIN, "run.sh": 'LR=${LR:-0.25}\npython3 train.py --lr "$LR"\n'},
    ),
    "a wrapper's constant": (
        "sh run.sh",
        {"train.py": PLAIN, "run.sh": 'LR=0.25\npython3 train.py --lr "$LR"\n'},
    ),
    "a wrapper's argument": (
        "sh run.sh",
        {"train.py": PLAIN, "run.sh": 'python3 train.py --lr 0.25 "$@"\n'},
    ),
    "an option that is added late": (
        "python3 train.py",
        {
            "train.py": ARGPARSE + "parser.add_argument('--model', default='mlp')\n"
            "parser.parse_known_args()\nparser.add_argument('--lr', type=float, default=0.25)\n"
            "lr = parser.parse_args().lr" + REPORT
        },
    ),
}


@pytest.fixture(autouse=True)
def own_python(project):
    project.env["PATH"] = f"{os.path.dirname(sys.executable)}:{project.env['PATH']}"


def init(project, *words, status=0):
    result = project.assay("init", "-o", "study.yaml", *words, status=status)
    return yaml.safe_load(read(project.folder / "study.yaml")), result.stderr


def rates_of(project):
    return [next(iter(params.values())) for params in project.column("params")]


@pytest.mark.parametrize("kind", PROJECTS)
def test_the_parameter_arrives_and_the_first_trial_is_the_users_own(project, kind):
    command, files = PROJECTS[kind]
    for name, text in files.items():
        (project.folder / name).write_bytes(text.encode())
    _, said = init(project, "--", *command.split())
    assert "warning" not in said + project.run("--trials", 3).stderr
    assert rates_of(project)[0] == 0.25 and len(set(rates_of(project))) == 3
    assert project.column("value") == pytest.approx(rates_of(project))
    assert all(
        (project.folder / name).read_bytes() == text.encode() for name, text in files.items()
    )


def test_an_option_without_a_default_is_tuned(project):
    project.write("train.py", PLAIN.replace("0.01", "None").replace("().lr", "().lr or 0.5"))
    study, _ = init(project, "--", "python3", "train.py")
    assert list(study["parameters"]) == ["lr"]


def test_a_slow_import_is_not_taken_for_no_options(project):
    project.write("train.py", "import time\ntime.sleep(2)\n" + PLAIN)
    log = project.write("old.log", "val_loss=0.5\n")
    study, said = init(project, "--timeout", "0.3s", "--log", log, "--", "python3", "train.py")
    assert "parameters" not in study and "--timeout" in said and "no option" not in said


def test_the_trial_run_gets_to_clean_up(project):
    script = (
        TAKES_LR
        + f"""
import os, signal, sys, time
parser.parse_args()
held = "{project.folder}/allocation"
signal.signal(signal.SIGTERM, lambda *_: (os.remove(held), sys.exit(1)))
open(held, "w").close()
for epoch in range(1, 10000):
    print(f"epoch={{epoch}} val_loss={{1 / epoch}}", flush=True)
    time.sleep(0.05)
"""
    )
    project.write("train.py", script)
    init(project, "--", "python3", "train.py")
    assert not (project.folder / "allocation").exists()
    project.assert_nothing_left()


def test_a_setting_is_no_objective(project):
    log = "settings:\n  val_every: 250.0\n" + "".join(f"epoch {e} tau: 0.{e}\n" for e in (1, 2, 3))
    project.write("out.log", log)
    study, _ = init(project, "--log", "out.log", "--", "true", status=1)
    assert study["objective"] == {"maximize": "tau"} and "TODO" in read(
        project.folder / "study.yaml"
    )


def test_on_a_terminal_it_asks_which_objective(project):
    project.write("out.log", "".join(f"epoch {e} tau: 0.{e} rho: 0.{e}1\n" for e in (1, 2, 3)))
    keyboard, terminal = pty.openpty()
    words = [ASSAY, "init", "-o", "study.yaml", "--log", "out.log", "--", "true"]
    os.write(keyboard, b"1\nh\n")
    done = subprocess.run(
        words, cwd=project.folder, stdin=terminal, stderr=terminal, timeout=PATIENCE, check=False
    )
    asked = os.read(keyboard, 1 << 16).decode()
    os.close(keyboard)
    os.close(terminal)
    assert done.returncode == 0 and "tau" in asked, asked
    assert yaml.safe_load(read(project.folder / "study.yaml"))["objective"] == {"maximize": "rho"}


def test_a_whole_epoch_is_preferred_to_its_last_batch(project):
    batches = "".join(
        f"epoch: N, batch_id: {b}, ACC:0.6N, rate: 80 items/s\n" for b in (0, 50, 100)
    )
    epoch = batches + "epoch: N done, ACC: 0.8N\n"
    project.write("out.log", "".join(epoch.replace("N", number) for number in "123"))
    init(project, "--log", "out.log", "--", "cat", "out.log")
    project.run()
    assert project.column("value") == [0.83]


def test_lightnings_epoch_is_preferred_to_its_step(project):
    rows = "".join(f",{e},,2.{e}1\\n{e},{e},2.{e},\\n" for e in range(3))
    script = "lr = parser.parse_args().lr\nimport os\nos.makedirs('lightning_logs/version_0')\n"
    script += "open('lightning_logs/version_0/metrics.csv', 'w')"
    script += f".write('epoch,step,val_loss_epoch,val_loss_step\\n{rows}')"
    project.write("train.py", TAKES_LR + script)
    assert init(project, "--", "python3", "train.py")[0]["objective"] == {
        "minimize": "val_loss_epoch"
    }


def test_only_the_section_of_the_model_that_the_command_picks_is_tuned(project):
    sections = {"train": {"lr": 0.25}, "lstm": {"dropout": 0.1}, "gru": {"hidden_size": 8}}
    project.write("NETS.JSON", json.dumps(sections))
    project.write(
        "train.py", "import json\nlr = json.load(open('NETS.JSON'))['train']['lr']" + REPORT
    )
    study, _ = init(project, "--", "python3", "train.py", "NETS.JSON", "--net=lstm")
    assert set(study["parameters"]) == {"train.lr", "lstm.dropout"}


def test_smoothing_is_not_tuned_against_its_own_loss(project):
    option = "parser.add_argument('--label_smoothing_factor', type=float, default=0.1)\n"
    project.write("train.py", TAKES_LR + option + "lr = parser.parse_args().lr" + REPORT)
    assert list(init(project, "--", "python3", "train.py")[0]["parameters"]) == ["lr"]


JOB = """#!/bin/bash
#SBATCH --partition=gpu --time 2:00:00
#SBATCH --gres=gpu:1
#SBATCH -c 4
#SBATCH --mem=8G   # A remark.
module load cuda
export SCRATCH=/tmp
srun python3 train.py \\
  --lr 0.25
"""


@pytest.mark.parametrize("before", [[], ["sbatch"], ["bash"]])
def test_a_job_script_gives_the_launcher_and_submits_nothing(project, before):
    for name in "sbatch", "srun":
        project.write(f"bin/{name}", '#!/bin/sh\necho "$0" >>"$TEST_FOLDER/ledger"\n').chmod(0o755)
    project.env["PATH"] = f"{project.folder}/bin:{project.env['PATH']}"
    project.write("train.py", PLAIN)
    project.write("job.sbatch", JOB)
    study, _ = init(project, "--", *before, "job.sbatch")
    assert project.ledger() == []
    assert study["command"].startswith("python3 train.py") and "lr" in study["parameters"]
    assert study["resources"] == {"gpus": 1, "cpus": 4, "memory": "8G"}
    slurm = study["launcher"]["slurm"]
    assert slurm["partition"] == "gpu" and "module load cuda" in slurm["setup"]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("sbatch job.sbatch {x}", "launcher"),
        ("./trial.sh {x} $SCRATCH/out", "SCRATCH"),
        ("./trial.sh {x} ~/out", "shell"),
    ],
)
def test_check_catches_what_only_a_job_script_could_do(project, command, words):
    project.write("bin/sbatch", "#!/bin/sh\n").chmod(0o755)
    project.env["PATH"] = f"{project.folder}/bin:{project.env['PATH']}"
    assert words in project.define(command=command).command("check", status=None).stderr


def test_a_switch_that_is_on_by_default_can_be_turned_off(project):
    switch = "parser.add_argument('--augment', action=argparse.BooleanOptionalAction, default=True)"
    project.write(
        "t.py", f"{ARGPARSE}{switch}\nprint('loss', 1 if parser.parse_args().augment else 2)"
    )
    project.define(command="python3 t.py {args}", parameters={"augment": [True, False]}).run()
    assert project.column("value") == [1, 2]


def test_a_nested_default_of_wandb_is_replaced(project):
    script = 'import wandb\nrun = wandb.init(config={"net": {"width": 2}})\n'
    project.write("t.py", script + 'run.log({"loss": run.config["net"]["width"]})')
    keys = {"wandb": "disabled", "parameters": {"net.width": [8, 16]}}
    project.define(command="python3 t.py", **keys).run()
    assert project.column("value") == [8, 16]


def test_the_winner_of_such_a_study_can_train_longer(project):
    script = "parser.add_argument('--epochs', type=int)\n"
    script += "for e in range(parser.parse_args().epochs): print(f'epoch {e} val_loss {99.5 - e}')"
    project.write("train.py", TAKES_LR + script)
    init(project, "--", "python3", "train.py", "--epochs", "3")
    project.run("--trials", 1)
    assert project.json("rerun", "--set", "epochs=10")["value"] == 90.5


@pytest.mark.parametrize(
    ("start", "line", "objective"),
    [
        ("", "[N] validation_0-error:0.N1 validation_1-error:0.N2", "validation_1-error"),
        ("", "Metric val_loss improved. New best score: 0.N", "val_loss"),
        ("SMOOTH_L1_BETA: 0.5\nSMOOTH_L1_BETA: 0.5\n", "iter N total_loss: 0.N", "total_loss"),
    ],
    ids=[
        "XGBoost's last data set",
        "a loss that is called a score",
        "a setting that is printed twice",
    ],
)
def test_a_likely_name_alone_does_not_make_the_objective(project, start, line, objective):
    project.write("out.log", start + "".join(line.replace("N", n) + "\n" for n in "1234"))
    study, _ = init(project, "--log", "out.log", "--", "true", status=None)
    assert study["objective"] == {"minimize": objective}


def test_a_folder_for_results_beside_the_code_is_not_written_to(new_project):
    project = new_project("top/src")
    model = project.write("../log/run/model.tar", "mine")
    script = "parser.add_argument('out')\nargs = parser.parse_args()\nlr = args.lr\n"
    project.write("train.py", TAKES_LR + script + "open(args.out + '/model.tar', 'w')" + REPORT)
    init(project, "--", "python3", "train.py", "../log/run")
    project.run("--trials", 2)
    assert project.column("state") == ["completed"] * 2 and read(model) == "mine"


def test_the_test_loss_of_a_pretraining_is_not_the_objective(project):
    stage = "".join(f"Epoch {epoch}/3 Loss: 0.{9 - epoch}\n" for epoch in (1, 2, 3))
    project.write("out.log", f"{stage}Test set Loss: 0.55\n{stage}Test set AUC: 91.2%\n")
    study, _ = init(project, "--log", "out.log", "--", "true", status=None)
    assert study["objective"] == {"maximize": "AUC"}
