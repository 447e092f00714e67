"""`import assay` in a script that runs as a command."""

import json
import signal
import subprocess

import pytest
from harness import BUILD, kill, send, wait_for

ASHA = {"rule": "asha", "min_steps": 2, "reduction_factor": 2, "max_steps": 50}


def define(project, code, **keys):
    return project.define_function(code, function=None, command="python3 train.py", **keys)


def by_hand(project, line):
    env = project.env | {"PYTHONPATH": str(BUILD / "share/assay/python")}
    return subprocess.check_output(line, shell=True, cwd=project.folder, env=env, text=True)


def test_a_script_learns_its_trial_and_reports_any_kind_of_number(project):
    define(
        project,
        """
        import numpy as np
        p = assay.params(x=0, spare="kept")
        note(p["spare"], assay.seed(), assay.trial_dir(), assay.checkpoint_dir(), assay.budget())
        print("loss=99")
        for step in np.arange(1, 3):
            assay.report(step=step, loss=np.float32(p["x"] / step), val={"a": np.array([0.5])})
        assay.report({"odd name": float("inf")}, step=2)
        """,
        stopping={"max_steps": 9},
    )
    assert "warning" not in project.run().stderr
    trials = project.json("trials", "--curves")
    assert trials[1]["curves"] == {
        "loss": [[1, 2], [2, 1]],
        "val/a": [[1, 0.5], [2, 0.5]],
        "odd name": [[2, None]],
    }
    first = trials[0]
    assert (
        project.ledger()[0] == f"kept {first['seed']} {first['dir']} {first['dir']}/checkpoints 9"
    )


def test_a_python_without_the_c_half_of_json_reports_too(project):
    define(project, "", stopping=ASHA)
    project.write(
        "train.py",
        """
        import sys
        sys.modules["_json"] = None
        import assay, numpy
        assay.report(step=2, loss=numpy.float32(0.5), budget=assay.budget())
        """,
    )
    project.run()
    assert project.json("best")["metrics"].items() >= {"loss": 0.5, "budget": 50}.items()


def test_outside_assay_it_has_its_own_defaults_and_best_says_how_to_reproduce(project):
    define(
        project,
        """
        x = assay.params(x=7)["x"]
        assay.report(loss=x)
        print(x, assay.seed(), assay.checkpoint_dir().is_dir(), assay.ablated_layers())
        """,
    )
    assert by_hand(project, "python3 train.py") == "7 0 True []\n"
    project.run()
    best = project.json("best")
    assert by_hand(project, best["command_line"]) == f"1 {best['seed']} True []\n"


@pytest.mark.parametrize("step", ["step=step,", "epoch=step,", ""])
@pytest.mark.parametrize(
    ("stopping", "last_step"),
    [(ASHA, 2), ({"rule": "median", "min_trials": 1, "min_steps": 4}, 4)],
)
def test_no_step_is_wasted_and_finally_runs(project, step, stopping, last_step):
    define(
        project,
        f"""
        x = assay.params()["x"]
        try:
            for step in range(1, 51):
                try:
                    assay.report({step} loss=x)
                except Exception:
                    note("swallowed")
        finally:
            assay.report(tidied=1)
            note(x, step)
        """,
        stopping=stopping,
        parameters={"x": [1, 2]},
    ).run()
    assert project.ledger() == ["1 50", f"2 {last_step}"]
    assert project.column("state") == ["completed", "stopped"]
    assert project.column("metrics")[1]["tidied"] == 1
    assert project.output(1) == ""


def test_a_paused_run_saves_in_finally_and_repeats_no_step(project):
    define(
        project,
        """
        x = assay.params()["x"]
        file = assay.checkpoint_dir() / "step"
        step = int(file.read_text()) if file.exists() else 0
        try:
            for step in range(step + 1, 9):
                note(x, step)
                assay.report(step=step, loss=x)
        finally:
            file.write_text(str(step))
        """,
        stopping=ASHA | {"max_steps": 8, "pause": True},
        parameters={"x": [1, 2, 3, 4]},
    )
    assert "warning" not in project.run().stderr
    assert [line for line in project.ledger() if line[0] == "1"] == [f"1 {n}" for n in range(1, 9)]
    assert len(set(project.ledger())) == len(project.ledger())
    assert project.column("attempts")[0] > 1


def test_a_trial_that_does_not_report_again_is_unwound_by_term(project):
    define(
        project,
        """
        try:
            assay.report(loss=1)
            note("waiting")
            hold("never")
        finally:
            note("finally")
        """,
        parameters={"x": [1]},
        grace="1s",
    )
    driver = project.start()
    project.await_ledger(1)
    project.command("stop", 0)
    project.finish(driver)
    assert project.ledger() == ["waiting", "finally"]
    assert project.column("state") == ["stopped"]


def test_a_term_from_elsewhere_does_not_pass_for_success(project):
    define(project, "assay.report(loss=1); note(os.getpid()); hold('never')", parameters={"x": [1]})
    driver = project.start()
    send(int(project.await_ledger(1)[0][0]), signal.SIGTERM)
    project.finish(driver, status=1)
    assert project.column("state") == ["failed"]


def test_a_rung_does_not_hold_a_trial_whose_driver_is_dead(project):
    define(
        project,
        """
        note("started")
        hold("go")
        for step in range(1, 51):
            assay.report(step=step, loss=1 / step)
        note("ended")
        """,
        stopping=ASHA,
        parameters={"x": [1]},
    )
    driver = project.start()
    project.await_ledger(1)
    kill(driver.pid)
    project.release("go")
    project.await_ledger(2)
    project.run()
    assert (project.column("steps"), project.column("attempts")) == ([50], [1])


def test_threads_and_children_all_reach_the_executor(project):
    define(
        project,
        """
        import multiprocessing, subprocess, threading
        def many(name):
            for step in range(1, 301):
                assay.report({name: step}, step=step)
        assay.report(loss=0)
        helpers = [multiprocessing.Process(target=many, args=[f"p{n}"]) for n in range(2)]
        helpers += [threading.Thread(target=many, args=[f"t{n}"]) for n in range(2)]
        [helper.start() for helper in helpers]
        subprocess.run([sys.executable, "-c", "import assay; assay.report(child=1)"])
        [helper.join() for helper in helpers]
        """,
        parameters={"x": [1]},
    ).run()
    curves = project.json("trials", "--curves")[0]["curves"]
    assert {name: len(points) for name, points in curves.items()} == {
        "loss": 1,
        "child": 1,
        **dict.fromkeys(["p0", "p1", "t0", "t1"], 300),
    }


def test_with_the_socket_out_of_reach_reports_are_printed(project):
    define(project, "os.environ['ASSAY_SOCKET'] += 'x'; assay.report(step=3, loss=2)").run()
    assert project.output(0) == '@assay {"loss":2,"step":3}\n'
    assert project.column("value") == [2, 2, 2]


def test_an_array_is_refused_where_it_is_reported(project):
    define(project, "import numpy; assay.report(loss=numpy.zeros(3))").run(status=1)
    assert "not an array of shape (3,)" in project.column("reason")[0]


def test_lines_that_break_the_protocol_draw_a_warning_and_nothing_else(project):
    hello = {"op": "hello", "protocol": 1}
    define(
        project,
        f"""
        import json, socket
        def connect(message):
            link = socket.socket(socket.AF_UNIX)
            link.connect("\\0" + os.environ["ASSAY_SOCKET"][1:])
            link.sendall(json.dumps(message).encode() + b"\\n")
            return link
        hello = {hello!r} | {{"dir": os.environ["ASSAY_TRIAL_DIR"]}}
        for fault in ({{"protocol": 99}}, {{"dir": "/"}}, {{"op": "serve"}}):
            note(connect(hello | fault).makefile().readline().strip())
        link = connect(hello)
        link.sendall(b"[" * 3_000_000 + b"\\n\\xff\\n")
        link.sendall(b'{{"op":"report","metrics":{{"loss":4}}}}\\n')
        """,
        parameters={"x": [1]},
    )
    assert "line of over 1 MiB was ignored" in project.run().stderr
    reasons = [json.loads(line)["reason"] for line in project.ledger()]
    assert (
        "protocol 99" in reasons[0] and "earlier trial" in reasons[1] and "`worker`" in reasons[2]
    )
    assert project.column("value") == [4]
    wait_for(lambda: not project.processes())
