"""`total_time`, `total_gpu_time`, and the rule `auto` under a budget."""

import json
import math
import random

import pytest
from conversation import Conversation
from harness import kill

SPACE = {"parameters": {"x": {"float": [0, 1]}}, "search": "random"}


def tell(talk, trial, seconds, op="tell", **more):
    request = {"op": op, "trial": trial, "value": trial, "seconds": seconds, **more}
    return talk.send(json.dumps(request))


def test_time_is_counted_across_a_resume_and_no_trial_starts_that_cannot_finish(project):
    talk = Conversation(project, "--dir", project.dir, total_time="100s", search="random")
    for _ in range(2):
        tell(talk, talk.ask()["trial"], 20)
    kill(talk.process.pid)
    talk.process.wait()
    talk = Conversation(project, "--dir", project.dir, total_time="100s", search="random")
    assert [talk.ask().get("trial") for _ in range(4)] == [2, 3, 4, None]
    for trial in (2, 3, 4):
        tell(talk, trial, 18)
    assert talk.ask() == {"done": True}
    talk.end()
    assert "too little for another trial" in project.json("status")["reason"]


def test_gpu_time_counts_each_gpu(project):
    keys = {"total_gpu_time": "100s", "resources": {"gpus": 2}, "launcher": "manual"}
    talk = Conversation(project, search="random", **keys)
    for _ in range(5):
        tell(talk, talk.ask()["trial"], 10)
    assert talk.ask() == {"done": True}


def test_gpu_time_needs_gpus_and_a_tell_needs_its_seconds(project):
    assert "resources: {gpus: 1}" in project.define(total_gpu_time="1h").run(status=2).stderr
    talk = Conversation(project, total_gpu_time=None, total_time="1h", search="random")
    assert (
        "needs `seconds`"
        in talk.send(json.dumps({"op": "tell", "trial": talk.ask()["trial"], "value": 1}))["error"]
    )


def test_total_time_stops_real_trials_and_more_of_it_extends_the_study(project):
    project.define("echo loss=$1; hold never", total_time="1s", parallel=2, **SPACE)
    assert "`total_time` has been spent" in project.run().stdout
    assert project.column("state") == ["stopped"] * 2
    project.run()
    assert len(project.column("id")) == 2
    project.edit(total_time="1h", trials=3).release("never")
    project.run()
    assert project.column("state")[2] == "completed"


def steady(params, step):
    return params["x"] + 1 / step


def warming_up(params, step):
    """Those that end best start worst."""
    return 2 * params["x"] * step / 32 + (1 - params["x"]) * math.exp(-step / 8) + 4 / step


@pytest.mark.parametrize("pause", [False, True])
def test_under_a_budget_auto_screens_many_only_where_early_ranks_hold(new_project, pause):
    def train(curve):
        stopping = {"rule": "auto", "max_steps": 32, "pause": pause}
        return Conversation(new_project(curve.__name__), stopping=stopping, total_steps=400).train(
            curve, 32, 4
        )

    sure, slow = train(steady), train(warming_up)
    for trials, good in ((sure, 0.05), (slow, 0.35)):
        assert sum(trial["reached"] for trial in trials) <= 400
        assert min(trial["params"]["x"] for trial in trials if trial["reached"] == 32) < good
    assert len(sure) > 1.3 * len(slow)


def test_without_a_budget_pausing_still_takes_the_best_to_its_end(project):
    talk = Conversation(
        project, stopping={"rule": "auto", "pause": True}, trials=12, search="sobol"
    )
    trials = talk.train(steady, 32, 2)
    assert min(trials, key=lambda trial: trial["params"]["x"])["reached"] == 32
    assert sum(trial["reached"] for trial in trials) < 12 * 32 / 2


def resumes_with(project, start_seconds):
    talk = Conversation(
        project, stopping={"rule": "auto", "max_steps": 32, "pause": True}, total_steps=600
    )
    steps, seconds, resumes = {}, {}, 0
    while "trial" in (asked := talk.ask()):
        trial = asked["trial"]
        resumes += trial in steps
        seconds[trial] = seconds.get(trial, 0) + start_seconds
        reply = {"decision": "continue"}
        while reply.get("decision") == "continue":
            step = steps[trial] = steps.get(trial, 0) + 1
            seconds[trial] += 1
            more = {"step": step, "value": steady(asked["params"], step)}
            reply = tell(talk, trial, seconds[trial], "tell" if step == 32 else "report", **more)
    assert 32 in steps.values()
    return resumes


def test_trials_are_seldom_resumed_where_starting_up_is_slow(new_project):
    assert 2 * resumes_with(new_project("slow"), 20) < resumes_with(new_project("quick"), 0)


@pytest.mark.parametrize("rule", ["auto", "median", "asha"])
def test_noisy_returns_do_not_stop_the_best(new_project, rule):
    """An episode takes as many steps as it returns, so no two trials report at the same steps."""
    spared = stopped = 0
    for seed in range(10):
        keys = {"parameters": {"skill": [0.9, 0.5, 0.7, 0.3, 0.4, 1.0, 0.0]}, "search": "grid"}
        talk = Conversation(
            new_project(str(seed)), stopping=rule, objective={"maximize": "ret"}, **keys
        )
        episodes = random.Random(seed)
        while "trial" in (asked := talk.ask()):
            skill, step, decision = asked["params"]["skill"], 0, "continue"
            while step < 20_000 and decision == "continue":
                value = min(500, round(8 + episodes.expovariate(1 / (20 + skill * step / 50))))
                step += value
                decision = talk.report(asked["trial"], step, value)
            if decision == "continue":
                talk.tell(asked["trial"], value)
            spared += skill == 1 and decision == "continue"
            stopped += skill == 0 and decision == "stop"
    assert spared >= (8 if rule == "asha" else 9) and stopped == 10


@pytest.mark.parametrize("rule", ["auto", "median", "asha"])
def test_folds_that_run_in_turn_are_judged_fold_against_fold(project, rule):
    code = """
    def main(x):
        for fold, level in enumerate([20, 15, 10]):
            for epoch in range(1, 6):
                note(x, fold)
                assay.report(step=epoch, loss=level + x + 1 / epoch)
    """
    project.define_function(code, parameters={"x": [6, 5, 4, 3, 2, 1, 9]}, stopping=rule).run()
    assert project.column("state") == ["completed"] * 6 + ["stopped"]
    assert "9 0" in project.ledger() and "9 1" not in project.ledger()
