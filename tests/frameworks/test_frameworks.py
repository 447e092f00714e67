"""`assay init` and then `assay run` tune an ordinary script of each real framework, unedited."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from harness import read

TRAINER = "--output_dir out --eval_strategy epoch --logging_steps 10 --learning_rate 1e-3 --use_cpu"


# Each tolerance is what the framework loses by rounding the numbers that it prints.
@pytest.mark.parametrize(
    ("script", "words", "objective", "tuned", "tolerance"),
    [
        ("lightning", "", "minimize: val_loss", {"lr", "batch_size", "hidden"}, 5e-3),
        ("lightning", "--quiet", "minimize: val_loss", {"lr", "batch_size", "hidden"}, 1e-6),
        ("trainer", TRAINER, "minimize: eval_loss", {"learning_rate", "weight_decay"}, 5e-4),
        ("xgboost", "", "minimize: eval-logloss", {"eta", "max_depth", "subsample"}, 5e-4),
        ("sb3", "", "maximize: ep_rew_mean", {"learning_rate", "gamma", "ent_coef"}, 5e-3),
    ],
    ids=["lightning", "lightning-files", "hugging-face", "xgboost", "stable-baselines3"],
)
def test_init_and_run_tune_it(project, script, words, objective, tuned, tolerance):
    shutil.copytree(Path(__file__).with_name("scripts"), project.folder, dirs_exist_ok=True)
    project.env |= {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, f"with_{script}.py", *words.split()]
    said = project.assay("init", "-o", "study.yaml", "--", *command).stderr
    assert objective in read(project.folder / "study.yaml")
    said += project.run("--trials", 4).stderr
    print(said)
    assert "warning" not in said

    trials = project.json("trials", "--curves")
    assert tuned <= trials[0]["params"].keys()
    completed = [trial for trial in trials if trial["state"] == "completed"]
    assert len(completed) >= 3
    for trial in completed:
        for name, curve in json.loads(read(Path(trial["dir"], "record.json"))).items():
            steps, values = zip(*trial["curves"][name], strict=True)
            assert list(steps) == [step for step, _ in curve]
            assert list(values) == pytest.approx([value for _, value in curve], rel=tolerance)
