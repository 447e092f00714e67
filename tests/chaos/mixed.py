"""Draws whole studies that mix features, strikes and edits them, and checks each value, the winner
and its checkpoint against what the trials must have computed."""

import collections
import contextlib
import random
import signal
import statistics
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import ASSAY, Project, read
from strikes import strike

STEPS = 6
INTERVAL = 2
AT_ONCE = 6
# It resumes after its saved step. A checkpoint holds the step, the loss and the trial that made it.
TRIAL = f"""
exec 9>>"$ASSAY_TRIAL_DIR/lock"; flock -n 9 || note overlap $ASSAY_TRIAL
cd "$ASSAY_CHECKPOINT_DIR"
read -r saved _ maker < <(cat $(ls | tail -n 1) /dev/null)
note start $ASSAY_TRIAL ${{saved:-0}} ${{maker:-none}}
for ((step = ${{saved:-0}} + 1; step <= ${{3:-{STEPS}}}; step++)); do
  sleep 0.06; loss=$(($1 * 1000 + ({STEPS} - step) * 100 + $2 % 7))
  echo step=$step $NAME=$loss cost=$(($1 % 5))
  echo $step $loss $ASSAY_TRIAL >.draft; mv .draft step-$step.pt
done"""
EVALUATE = {
    "command": ["sh", "-c", 'read -r _ loss _ <"$0"; echo loss=$loss', "{checkpoint}"],
    "glob": "checkpoints/*.pt",
    "settle": "20ms",
}
SCHEDULES = {
    "plain": {},
    "stopping": {"stopping": {"rule": "asha", "max_steps": STEPS}},
    "pausing": {"stopping": {"rule": "asha", "max_steps": STEPS, "pause": True}},
    "pbt": {
        "command": "./trial.sh {x} {seed} {budget}",
        "search": {"method": "pbt", "population": 3, "interval": INTERVAL, "quantile": 0.4},
        "stopping": {"max_steps": STEPS},
        "trials": 12,
    },
}
FEATURES = {
    "keep": {"keep": {"best": 1}},
    "repeats": {"repeats": 2},
    "retest": {"retest": {"top": 2, "repeats": 2}},
    "evaluate": {"evaluate": EVALUATE},
    "objectives": {"objective": [{"minimize": "loss"}, {"minimize": "cost"}]},
}


def draw(project, chance):
    """Defines a study that `assay check` accepts."""
    while True:
        features = [name for name in FEATURES if chance.random() < 0.4]
        name = "train_loss" if "evaluate" in features else "loss"
        keys = {
            "command": "./trial.sh {x} {seed}",
            "parameters": {"x": {"int": [1, 10**5]}},
            "search": chance.choice(["random", "tpe"]),
            "trials": 5,
            "parallel": 3,
            "seed": chance.randrange(10**6),
            "env": {"TEST_FOLDER": str(project.folder), "NAME": name},
            "retries": 1000,  # A trial that is itself killed has failed.
            "grace": "300ms",
            "recovery": {"executor_timeout": "2s", "driver_timeout": "30s"},
        } | chance.choice(list(SCHEDULES.values()))
        for feature in features:
            keys |= FEATURES[feature]
        if project.define(TRIAL, **keys).command("check", status=None).returncode == 0:
            return


def edit(project, chance):
    edits = [{"trials": project.keys["trials"] + 2}, {"parallel": 2}, FEATURES["keep"]]
    if "rule" in project.keys.get("stopping", {}):
        edits.append({"stopping": None})
    project.edit(**chance.choice(edits))


def loss_at(step, trial, seed):
    return trial["params"]["x"] * 1000 + (STEPS - step) * 100 + seed % 7


def check_value(trial, runs):
    """Returns whether it says that it is in doubt."""
    if any("its host was lost" in (run["reason"] or "") for run in runs):
        return True
    value = trial["value"][0] if isinstance(trial["value"], list) else trial["value"]
    if trial["state"] == "completed":
        expected = statistics.mean(loss_at(STEPS, trial, run["seed"]) for run in runs)
        assert abs(value - expected) < 1e-3, f"{trial} has its last value, {expected}"
    elif value is not None:
        assert value // 1000 == trial["params"]["x"], f"{trial} has a value of its own"
    return False


def check_heir(trial, starts):
    step, maker = starts[trial["id"]][0]
    # The ledger has no start if the first attempt was killed at once, and then it has a later one.
    assert step > 0 and step % INTERVAL == 0, f"{trial} starts from an exploit, not step {step}"
    assert maker == str(trial["parent"]), f"{trial} starts from its parent, not from {maker}"


def check_winners(project, trials):
    best = project.json("best")
    winners = best if isinstance(best, list) else [best]
    losses = [trial["metrics"]["loss"] for trial in trials if trial["value"] is not None]
    # The seeds change a loss by less than any two trials differ, so a retest has the same winner.
    least = min(winner["params"]["x"] for winner in winners)
    assert least == min(losses) // 1000, f"{winners} holds the best of {trials}"
    for winner in winners:
        saved = [read(path).split() for path in Path(winner["dir"]).rglob("checkpoints/*.pt")]
        assert not winner["checkpoints_deleted"], f"`keep` spares {winner}"
        is_whole = [str(STEPS), str(winner["id"])] in [words[::2] for words in saved]
        assert is_whole or winner["state"] != "completed", f"{winner} has its last checkpoint"


def verify(project):
    trials = project.json("trials")
    assert "overlap" not in " ".join(project.ledger()), "one attempt to a folder"
    starts = collections.defaultdict(list)
    for _, id, step, maker in map(str.split, project.ledger()):
        starts[int(id)].append((int(step), maker))
    doubts = 0
    for trial in trials:
        assert trial["state"] in ("completed", "stopped"), f"{trial} ends well"
        runs = [run for run in trial.get("runs") or [trial] if not run.get("retest")]
        doubts += check_value(trial, runs)
        if trial["parent"] is not None and starts[trial["id"]]:
            check_heir(trial, starts)
    check_winners(project, trials)
    project.assert_nothing_left()
    return collections.Counter({"trials": len(trials), "in doubt": doubts})


def run_one(project, chance):
    draw(project, chance)
    tally, edits = collections.Counter(), 0
    driver = project.start()
    for _ in range(chance.randint(2, 6)):
        time.sleep(chance.uniform(0, 0.5))
        if driver.poll() is not None:
            assert driver.returncode in (0, -signal.SIGKILL), driver.output()
            if chance.random() < 0.5:
                edit(project, chance)
                edits += 1
            driver = project.spawn(ASSAY, "run", "study.yaml")
        strike(project, chance, tally)
    assert driver.wait(300) in (0, -signal.SIGKILL), driver.output()
    project.run()
    return verify(project) + collections.Counter(signals=tally.total(), edits=edits)


def run_many(scratch, seeds):
    def attempt(seed):
        with contextlib.closing(Project(f"{scratch}/mixed-{seed}")) as project:
            try:
                return run_one(project, random.Random(seed))
            except Exception:
                print(f"mixed study {seed}: {traceback.format_exc()}", flush=True)
                return collections.Counter(broken=1)

    with ThreadPoolExecutor(AT_ONCE) as pool:
        total = sum(pool.map(attempt, seeds), collections.Counter())
    assert not total["broken"], f"{total['broken']} of {len(seeds)} mixed studies broke a promise"
    return (
        f"{len(seeds)} mixed studies, {total['signals']} signals, {total['edits']} edits: all "
        f"{total['trials']} trials are right, or say that they are in doubt ({total['in doubt']})"
    )
