"""The C++ header, and a worker in another language that knows only the protocol."""

import re
import shutil
import subprocess

from harness import BUILD, ROOT, read

WORKER = str(BUILD / "tests/cpp_worker")


def serve(project, **keys):
    return project.define(command=None, worker=[WORKER], **keys)


def test_one_process_serves_trials_and_only_a_crash_replaces_it(project):
    acts = ["return", "throw", "narrow", "diverge", "crash", "again"]
    serve(project, parameters={"act": acts, "x": 0.1}).run()
    assert project.column("value") == [0.1, None, None, None, None, 0.1]
    assert project.column("state")[3] == "diverged"
    reasons = project.column("reason")
    assert reasons[1:3] == ['a "bad" value ?', "'x' must be a whole number, but it is 0.1"]
    assert "3" in reasons[4]
    pids = [re.search(r"pid (\d+)", project.output(trial))[1] for trial in (0, 1, 2, 3, 5)]
    assert len(set(pids[:4])) == 1 and pids[4] != pids[0]
    assert project.output(0).endswith(f"seed {project.column('seed')[0]} in return")
    project.assert_nothing_left()


def test_each_trial_runs_in_its_cwd(project):
    serve(project, parameters={"act": "touch", "x": [1, 2]}, cwd="{trial_dir}").run()
    assert [read(project.dir / f"trials/{trial}/touched") for trial in (0, 1)] == ["1", "2"]


def test_values_of_every_kind_arrive_whole(project):
    text = 'é"\\\n\x01😀'
    values = {
        "text": text,
        "sizes": [1, -2],
        "flag": True,
        "nothing": None,
        "map": {"a": 2**53 + 1},
    }
    parameters = {name: {"value": value} for name, value in (values | {"act": "echo"}).items()}
    serve(project, parameters=parameters)
    project.write("study.yaml", read(project.folder / "study.yaml").replace("\\ud83d\\ude00", "😀"))
    project.run()
    assert read(project.dir / "trials/0/checkpoints/echo") == f"{text}-210{2**53 + 1}"


def test_early_stop_unwinds_at_the_rung(project):
    stopping = {"rule": "asha", "min_steps": 3}
    serve(project, parameters={"act": "steps", "x": [1, 2]}, stopping=stopping).run()
    assert project.column("state") == ["completed", "stopped"]
    assert project.output(1).endswith("left at 3\n")
    assert project.column("metrics")[1]["tidied"] == 1


def test_a_command_that_does_not_catch_early_stop_ends_quietly(project):
    keys = {"parameters": {"act": "steps", "x": [1, 2]}, "stopping": "asha"}
    project.define(command=[WORKER, "once"], **keys).run()
    assert project.column("state") == ["completed", "stopped"]
    assert project.column("steps")[1] == 1 and "terminate" not in project.output(1)


def test_outside_assay_it_runs_once(project):
    assert subprocess.check_output([WORKER], text=True).endswith('{"loss":7}\n')
    serve(project).run()
    line = project.json("best")["command_line"]
    assert subprocess.check_output(line, shell=True, text=True).endswith('{"loss":1}\n')


def test_a_mix_up_of_worker_and_command_is_named(project):
    assert "under `worker`" in project.define(command=[WORKER]).run(status=1).stderr
    project.edit(command=None, worker="true")
    assert "without asking for a trial" in project.run("--dir", "other", status=1).stderr


def test_the_example_worker_without_a_library_works(project):
    project.write("worker.py", read(ROOT / "examples/protocol/worker.py"))
    project.define(command=None, worker="python3 worker.py", stopping="asha").run()
    assert project.column("state") == ["completed", "stopped", "stopped"]


def test_the_example_builds_against_an_installed_assay_and_is_tuned(project, tmp_path):
    def call(*words):
        subprocess.run(words, cwd=project.folder, env=project.env, check=True, capture_output=True)

    call("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    (tmp_path / "first").rename(tmp_path / "moved")
    project.env["PATH"] = f"{tmp_path}/moved/bin:{project.env['PATH']}"
    shutil.copytree(
        ROOT / "examples/annealing",
        project.folder,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns("build", "runs"),
    )
    call(
        "cmake",
        "-B",
        "build",
        "-G",
        "Ninja",
        "-DCMAKE_CXX_FLAGS=-O1 -Wall -Wextra -Wpedantic -Werror",
    )
    call("cmake", "--build", "build")
    call("assay", "run", "study.yaml", "--seed", "1", "--parallel", "1", "--trials", "30")
    untuned = float(subprocess.check_output([project.folder / "build/anneal"]))
    assert project.json("best")["value"] < untuned / 2
    assert "stopped" in project.column("state")
