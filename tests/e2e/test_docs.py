"""The study files and commands that the manual shows work."""

import json
import os
import re
import subprocess
from functools import cache

import pytest
import yaml
from harness import ASSAY, ROOT, wait_for
from manual import BLOCK, FILE_NAME, TUTORIAL, blocks, follow, shell

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# These guides need the tutorial's results. The others need only its files.
AFTER_THE_TUTORIAL = ["after-the-search", "dashboard", "earlier-results", "several-studies"]
STUDY = {
    "command": "python train.py {args}",
    "parameters": {"lr": {"float": [0.01, 0.1]}},
    "objective": {"minimize": "val_loss"},
}
# One script for every page: it takes any flags, and prints and saves what the pages expect.
FILES = {
    "train.py": """
        import os, sys, zlib
        def main(**_):
            return 0.5
        if __name__ == "__main__":
            own = zlib.crc32(str(sys.argv).encode()) % 997
            for epoch in range(1, 11):
                print(f"epoch={epoch} val_loss={1 / epoch + own}")
                print(f"round {epoch} ended at {1 / epoch}")
            print("latency_ms=12")
            open(os.getenv("ASSAY_CHECKPOINT_DIR", ".") + "/epoch-10.pt", "w").write("weights")
        """,
    "train.ipynb": json.dumps(
        {"cells": [{"cell_type": "code", "source": "lr = 0.1\nprint(f'val_loss={lr}')"}]}
    ),
    "tune.py": "def objective(trial):\n    return trial.suggest_float('x', 0, 1)",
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


def furnish(project, keys):
    for name, text in FILES.items():
        project.write(name, text)
    project.write("study.yaml", json.dumps(keys))


def test_the_tutorial_and_what_follows_it_print_what_they_show(desk):
    follow(desk, TUTORIAL)
    launcher = blocks(TUTORIAL)[-1][1]
    desk.write("cluster.yaml", (desk.folder / "study.yaml").read_text() + launcher)
    assert "sbatch" in desk.assay("check", "cluster.yaml").stdout
    for name in AFTER_THE_TUTORIAL:
        follow(desk, ROOT / f"docs/guides/{name}.md")
    assert (desk.folder / "winner/files/model.pkl").exists()


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if page.parent.name == "guides"
        and page.stem not in AFTER_THE_TUTORIAL
        and "console" in dict(blocks(page))
    ],
    ids=lambda page: page.stem,
)
def test_a_guide_prints_what_it_shows(desk, page):
    follow(desk, TUTORIAL, runs_commands=False)
    follow(desk, page)


def test_the_readme_shows_lines_of_the_tutorial():
    [shown_lines] = [text for kind, text in blocks(ROOT / "README.md") if kind == "console"]
    tutorial = (ROOT / "docs/start/tutorial.md").read_text()
    assert set(shown_lines.splitlines()) <= set(tutorial.splitlines())


def test_troubleshooting_quotes_real_messages():
    files = [*ROOT.glob("executor/**/*.py"), *ROOT.glob("[cde]*/*/*.cpp")]
    source = re.sub(r'"\s*\n\s*f?"', "", "".join(file.read_text() for file in files))
    quoted = re.findall(r"(?m)^\| `(.*?)` \|", (ROOT / "docs/troubleshooting.md").read_text())
    assert quoted and [words for words in quoted if words not in source] == []


@pytest.mark.parametrize("text", shown("yaml", lambda text: [text] * (not FILE_NAME.match(text))))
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
    if re.search(r"s3://|ssh:|spark:|batch: {|batch:\n", text):
        # Even `check` would contact the hosts and stores that these name.
        parse = [ASSAY, "ask-tell", "study.yaml"]
        subprocess.run(parse, cwd=desk.folder, input="", check=True, text=True)
    elif needs_cluster:
        assert desk.json("check")["samples"]
    else:
        desk.run(*([] if own.keys() & {"ablation", "scale", "group_by"} else ["--trials", 2]))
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


def test_the_manual_lists_the_commands_of_the_program():
    """With ASSAY_REWRITE=1 it writes them there."""
    rows = ""
    listing = help_of("--help").partition("Subcommands:")[2].partition("\n\n")[0]
    for verb, summary in re.findall(r"(?m)^  (\S+) +(.*)", listing):
        places = re.search(r"Usage: .*?\[OPTIONS\](.*)", help_of(verb))[1]
        flags = re.findall(
            r"(?m)^  (?:-\w,)?(--[\w-]+)",
            help_of(verb).partition("Options:")[2].partition("\n\n")[0],
        )
        own = " ".join(f"`{flag}`" for flag in flags if flag not in ("--help", "--json", "--dir"))
        rows += f"| `{verb}{places}` | {summary} | {own} |\n"
    page = ROOT / "docs/reference/commands.md"
    table = r"(\| Command \| Does \| Options \|\n.*\n)(\|.*\n)+"
    expected = re.sub(table, lambda found: found[1] + rows, page.read_text())
    if os.environ.get("ASSAY_REWRITE"):
        page.write_text(expected)
    assert "| `run [STUDY]` |" in rows and page.read_text() == expected


def test_the_manual_names_every_field_of_the_json(project):
    project.define().run()
    answers = {
        verb: project.json(verb, *words)
        for verb, *words in (["status"], ["trials"], ["best"], ["check"], ["logs", 0], ["unpack"])
    }
    answers["rerun"] = project.json("rerun")
    parts = {"parameters": {"x": 1}, "ablation": {"variants": {"two": {"x": 2}}}}
    project.edit(name="parts", search=None, **parts).run()
    answers["ablation"] = project.json("ablation")
    for verb, *words in ["list"], ["compare", "runs"], ["init", "--", "./trial.sh", 1]:
        answers[verb] = json.loads(project.assay(verb, "--json", *words, status=None).stdout)
    manual = (ROOT / "docs/reference/commands.md").read_text()
    for verb, answer in answers.items():
        verbs = {"best": "(?:best|trials)", "list": "(?:list|status)"}.get(verb, verb)
        named = re.findall(r"\w+", " ".join(re.findall(rf"(?m)^\| `{verbs}` \|.*", manual)))
        assert set(answer[0] if isinstance(answer, list) else answer) <= set(named), verb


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
