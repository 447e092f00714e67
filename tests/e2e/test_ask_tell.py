"""The optimizers alone, over JSON lines."""

import json

import pytest
from conversation import Conversation
from harness import kill

PLANE = {"x": {"float": [0, 1]}, "y": {"int": [1, 100], "log": True}}


def test_it_needs_no_command_and_stores_nothing(project):
    talk = Conversation(project, trials=2, parallel=1)
    assert talk.ask()["trial"] == 0
    assert talk.ask() == {"wait": True}
    assert talk.report(0, 1, 0.5) == "continue"
    talk.tell(0, 0.4)
    talk.tell(talk.ask()["trial"], None)
    assert talk.ask() == {"done": True}
    talk.end()
    assert [path.name for path in project.folder.iterdir()] == ["study.yaml"]


def test_a_bad_request_gets_an_error_and_changes_nothing(project):
    talk = Conversation(project, "--dir", project.dir, trials=2)
    talk.ask()
    talk.tell(talk.ask()["trial"], 2)
    bad = {
        "ask": "JSON object",
        "[" * 100_000: "JSON object",
        " " * 2**21 + "{}": "1 MiB",
        '{"op": "asc"}': "ask, report or tell",
        '{"op": "tell", "trial": 0, "valeu": 1}': "'value'",
        '{"op": "tell", "trial": 0}': "missing",
        '{"op": "tell", "trial": 0, "value": NaN}': "null",
        '{"op": "tell", "trial": 0, "value": "1"}': "number",
        '{"op": "tell", "trial": 0, "value": [1, 2]}': "1 number",
        '{"op": "tell", "trial": 1, "value": 1}': "completed",
        '{"op": "tell", "trial": 7, "value": 1}': "no trial 7",
        '{"op": "report", "trial": 0, "value": 1}': "step",
    }
    for line, hint in bad.items():
        assert hint in talk.send(line)["error"]
    assert talk.send('\r\n{"op": "tell", "trial": 0, "value": 3}\r') == {"ok": True}
    talk.end()
    assert project.column("value") == [3, 2] and project.column("steps") == [1, 1]


def test_what_was_answered_survives_a_kill_and_open_trials_are_handed_out_again(project):
    talk = Conversation(project, "--dir", project.dir)
    first, second = talk.ask(), talk.ask()
    talk.tell(second["trial"], 0.25)
    kill(talk.process.pid)
    talk.process.communicate()
    talk = Conversation(project, "--dir", project.dir)
    assert talk.ask() == first and talk.ask()["trial"] == 2
    talk.end()
    assert project.json("best")["value"] == 0.25


@pytest.mark.parametrize("search", ["auto", "tpe", "cmaes", "sobol"])
def test_it_chooses_as_run_does_and_an_extended_study_as_an_unbroken_one(new_project, search):
    keys = {"parameters": PLANE, "search": search, "seed": 5, "trials": 24}
    split = new_project("split").define(**keys)
    split.run("--trials", 13)
    split.run()
    trials = Conversation(new_project("asked"), **keys).train(lambda params, _: params["x"], 1)
    assert split.column("params") == [trial["params"] for trial in trials]


def test_several_objectives_are_a_list_and_stop_on_the_first(project):
    talk = Conversation(
        project,
        "--dir",
        project.dir,
        objective=[{"minimize": "loss"}, {"maximize": "speed"}],
        stopping={"rule": "asha", "max_steps": 3},
        trials=20,
    )
    trials = talk.train(lambda params, step: [params["x"] + 1 / step, params["x"]], 3)
    assert min(trials, key=lambda trial: trial["params"]["x"])["reached"] == 3
    assert sum(trial["reached"] == 1 for trial in trials) > 3
    assert len(project.json("best")) > 1


def test_auto_says_what_it_chose(project):
    project.define(search=None, parameters=PLANE, trials=12)
    assert "sobol for 10 trials, then gp" in project.command("check").stdout
    assert "sobol for 10 trials, then gp" in project.run().stderr
    assert project.column("method") == ["sobol"] * 10 + ["gp"] * 2


@pytest.mark.parametrize(
    ("keys", "hint"),
    [
        ({"search": "cmaes", "parameters": {"x": ["a", "b"]}}, "`search: gp`"),
        ({"search": "cmaes", "objective": [{"minimize": "a"}, {"minimize": "b"}]}, "`search: gp`"),
        ({"search": "pbt"}, "max_steps"),
        ({"search": "pbt", "stopping": {"max_steps": 9}}, "{checkpoint_dir}"),
        ({"stopping": "hyperband"}, "`rule: asha`"),
        ({"stopping": {"rule": "median", "pause": True}}, "asha"),
    ],
)
def test_a_method_that_cannot_serve_names_one_that_can(project, keys, hint):
    message = project.define(**keys).command("check", status=2).stderr
    assert "study.yaml:" in message and hint in message


def test_a_space_that_is_used_up_is_done(project):
    trials = Conversation(project, parameters={"x": {"int": [1, 15]}}).train(lambda *_: 1, 1, 4)
    assert sorted(trial["params"]["x"] for trial in trials) == list(range(1, 16))


def test_it_records_nothing_once_it_has_lost_the_study(project):
    talk = Conversation(project, "--dir", project.dir)
    asked = talk.ask()
    next((project.dir / "owner").iterdir()).unlink()  # As `--take-over` on another host does.
    told = json.dumps({"op": "tell", "trial": asked["trial"], "value": 1})
    assert '"ok"' not in talk.process.communicate(told + "\n")[0]
    assert talk.process.returncode != 0 and project.column("value") == [None]
