"""Commands that run on a study's events."""

import json

from harness import PRELUDE, is_alive, kill, read, wait_for

SCRIPT = "[ $1 != 2 ] && echo loss=$((10 - $1))"


def with_hooks(project, body="cat >>events", script=SCRIPT, **hooks):
    project.write("hook.sh", PRELUDE + body).chmod(0o755)
    hooks = dict.fromkeys(["end", "best", "failure"], "./hook.sh") | hooks
    return project.define(script, hooks=hooks)


def events(project):
    told = map(json.loads, read(project.folder / "events").splitlines())
    return [(event["event"], event.get("trial", event.get("best"))["id"]) for event in told]


def test_each_event_is_told_once_and_in_order(project):
    with_hooks(project).run()
    assert events(project) == [("best", 0), ("failure", 1), ("best", 2), ("end", 2)]
    last = json.loads(read(project.folder / "events").splitlines()[-1])
    assert (last["state"], last["best"]["value"]) == ("finished", 7)
    project.run()
    project.command("rerun")
    assert len(events(project)) == 4


def test_no_shell_reads_a_hook(project):
    with_hooks(project, 'echo "$1" >said', end="./hook.sh '$(touch pwned) {x}'").run()
    assert read(project.folder / "said") == "$(touch pwned) {x}\n"


def test_hooks_that_fail_hang_or_are_missing_harm_nothing(project):
    hooks = {"best": "./missing.sh", "failure": "false", "timeout": "1s"}
    stderr = with_hooks(project, "sleep 999 & note $!; wait", **hooks).run().stderr
    assert "the hook `end` failed" in stderr and "no answer in 1" in stderr
    assert stderr.count("the hook `best` failed") == 1
    assert project.column("value") == [9, None, 7]
    wait_for(lambda: not is_alive(project.ledger()[0]))


def test_a_crash_loses_no_event(project):
    driver = with_hooks(project, "note; hold told; cat >>events", SCRIPT + " && hold $1").start()
    project.release(1, 3)
    wait_for(lambda: project.ledger() and project.json("status")["state"] == "finished")
    kill(driver.pid)
    project.assert_nothing_left()
    project.release("told")
    project.run()
    assert sorted(events(project)) == [("best", 2), ("end", 2), ("failure", 1)]
