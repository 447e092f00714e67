"""The study files and commands that the manual shows work."""

import json
import os
import re
import subprocess
import textwrap
from functools import cache

import pytest
import yaml
from harness import ASSAY, ROOT, wait_for

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
STUDY = {
    "command": "python train.py {args}",
    "parameters": {"lr": {"float": [0.01, 0.1]}},
    "objective": {"minimize": "val_loss"},
}
# One script for every page: it takes any flags, and prints and saves what the pages expect.
FILES = {
    "train.py": """
        import os
        def main(**_):
            return 0.5
        if __name__ == "__main__":
            for epoch in range(1, 11):
                print(f"epoch={epoch} val_loss={1 / epoch}\\nround {epoch} ended at {1 / epoch}")
            print("latency_ms=12")
            open(os.getenv("ASSAY_CHECKPOINT_DIR", ".") + "/epoch-10.pt", "w").write("weights")
        """,
    "tiny.py": "print('val_loss=1')",
    "eval.py": "print('accuracy=0.9')",
    "train.csv": "age,fare,survived\n30,7.5,1\n",
    "base.yaml": "optim: {lr: 0.1}\nlayers: [{dropout: 0.1}, {dropout: 0.2}]\n",
    "sweep.yaml": """
        program: train.py
        method: random
        metric: {name: val_loss, goal: minimize}
        parameters: {lr: {min: 0.01, max: 0.1}}
        """,
    "old-run.log": "epoch=1 val_loss=0.5\n",
    "old-logs/metrics.jsonl": '{"step": 1, "grad/fc1": -0.5}\n',
}


def blocks(page):
    return [(kind, textwrap.dedent(text)) for kind, text in BLOCK.findall(page.read_text())]


def shown(kind, pick):
    return [
        pytest.param(item, id=f"{page.stem}-{index}")
        for page in PAGES
        if page.stem not in ("tutorial", "recipes")
        for index, item in enumerate(
            item for own, text in blocks(page) if own == kind for item in pick(text)
        )
    ]


@pytest.fixture
def desk(project):
    python = project.write("bin/python", '#!/bin/sh\nexec python3 "$@"\n')
    python.chmod(0o755)
    project.env["PATH"] = os.pathsep.join(
        [str(ASSAY.parent), str(python.parent), os.getenv("PATH")]
    )
    return project


def shell(project, text):
    result = subprocess.run(
        ["bash", "-ec", text],
        cwd=project.folder,
        env=project.env,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, text + result.stdout + result.stderr
    return result.stdout


def furnish(project, keys):
    for name, text in FILES.items():
        project.write(name, text)
    project.write("study.yaml", json.dumps(keys))


def test_the_tutorial_from_top_to_bottom(desk):
    printed = ""
    for kind, text in blocks(ROOT / "docs/tutorial.md"):
        if kind == "sh":
            printed += shell(desk, text)
        elif name := re.match(r"# (\S+)\n", text):
            desk.write(name[1], text)
        else:
            desk.write("study.yaml", (desk.folder / "study.yaml").read_text() + text)
            assert "sbatch" in desk.command("check").stdout
    assert desk.json("status")["finished"] == 30
    assert "on fresh seeds" in printed and "| no-momentum" in printed
    assert (desk.dir / "report.html").exists()


@pytest.mark.parametrize("text", shown("yaml", lambda text: [text]))
def test_a_study_file_runs(desk, text):
    own = yaml.safe_load(text)
    keys = {key: value for key, value in STUDY.items() if key not in own}
    if "function" in own:
        del keys["command"]
    furnish(desk, {})
    needs_cluster = own.keys() & {"resources", "launcher", "network"}
    if needs_cluster and "launcher" not in own:
        keys["launcher"] = "manual"
    desk.write("study.yaml", (yaml.safe_dump(keys) if keys else "") + text)
    if re.search(r"s3://|ssh:|batch: {|batch:\n", text):
        # Even `check` would contact the hosts and stores that these name.
        parse = [ASSAY, "ask-tell", "study.yaml"]
        subprocess.run(parse, cwd=desk.folder, input="", check=True, text=True)
    elif needs_cluster:
        assert desk.json("check")["samples"]
    else:
        desk.run(*([] if "ablation" in own else ["--trials", 2]))
        assert desk.json("status")["counts"]["failed"] == 0


def commands_in(text):
    return [line for line in text.splitlines() if line.startswith("assay ") and "slurm" not in line]


@pytest.mark.parametrize("line", shown("sh", commands_in))
def test_a_command_runs(desk, line):
    furnish(desk, STUDY | {"trials": 4})
    desk.run()
    if "runs/second" in line:
        for name in ("first", "second"):
            desk.run("--name", name)
    if line.startswith("assay dashboard"):
        server = desk.spawn("bash", "-c", line)
        wait_for(lambda: "http://127.0.0.1:" in server.output())
    elif "first.yaml" in line:
        first = "" if " init " in line else "assay init -o first.yaml -- python3 train.py\n"
        shell(desk, first + line)
    else:
        shell(desk, line.replace("assay run --", "assay run --name other --trials 2 --"))


@cache
def help_of(verb):
    return subprocess.check_output([ASSAY, verb, "--help"], text=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_commands_flags_and_links_in_the_text_exist(page):
    text = BLOCK.sub("", page.read_text())
    for verb, rest in re.findall(r"`assay ([a-z][a-z-]+)([^`]*)`", text):
        for flag in ["--help", *re.findall(r"--[a-z-]+", rest)]:
            assert flag in help_of(verb), f"assay {verb} {flag}"
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
            ]
