"""Kills and freezes the driver, the executors and the trials of a real study at random, cuts an
executor off in a network namespace, and checks the results against the trials' own ledger."""

import argparse
import collections
import contextlib
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time

import mixed
from harness import ASSAY, Project, kill, read, wait_for
from strikes import ROLES, strike

STEPS = 5
# An attempt's value says which attempt it was. The lock shows two attempts in one folder.
TRIAL = f"""
exec 9>>"$ASSAY_TRIAL_DIR/lock"; flock -n 9 || note overlap $ASSAY_TRIAL $ASSAY_ATTEMPT
note start $ASSAY_TRIAL $ASSAY_ATTEMPT
setsid env -i sleep 999 &
saved=$(ls "$ASSAY_CHECKPOINT_DIR" | tail -n 1)
for ((step = ${{saved:-0}} + 1; step <= {STEPS}; step++)); do
  sleep $PAUSE; note report $ASSAY_TRIAL $ASSAY_ATTEMPT $step
  echo step=$step loss=$ASSAY_TRIAL.$ASSAY_ATTEMPT; touch "$ASSAY_CHECKPOINT_DIR/$step"
done
note finish $ASSAY_TRIAL $ASSAY_ATTEMPT"""
SETTINGS = {
    "parameters": {"x": {"int": [1, 10**6]}},
    "retries": 1000,  # A trial that is itself killed has failed.
    "grace": "300ms",
    "timeout": "20s",
    "recovery": {"executor_timeout": "1s", "driver_timeout": "30s"},
}


def results(project):
    trials = project.json("trials")
    return {trial["id"]: trial for trial in trials if trial["state"] == "completed"}


def verify(project, total, seen):
    final = results(project)
    ledger = [line.split() for line in project.ledger()]
    assert sorted(final) == list(range(total)), "every trial completes"
    assert project.json("status")["counts"]["completed"] == total, "each is counted once"
    assert all(final[id] == trial for id, trial in seen.items()), "a recorded result never changes"
    assert not [line for line in ledger if line[0] == "overlap"], "one attempt to a folder"
    starts = [tuple(line[1:]) for line in ledger if line[0] == "start"]
    assert len(starts) == len(set(starts)), "an attempt starts once"
    for id, trial in final.items():
        last = max(int(attempt) for number, attempt in starts if int(number) == id)
        assert ["finish", str(id), str(last)] in ledger, f"trial {id} really finished"
        if trial["reason"]:
            assert "its host was lost" in trial["reason"], trial
            continue
        # A kill may fall between the note and the report, but then no checkpoint follows them.
        ends = [
            line[2] for line in ledger if line[:2] + line[3:] == ["report", str(id), str(STEPS)]
        ]
        assert trial["value"] == float(f"{id}.{ends[-1]}"), f"trial {id} has its last value"
        assert trial["metrics"]["loss"] == trial["value"] and trial["steps"] <= STEPS
    project.assert_nothing_left()
    doubts = sum(bool(trial["reason"]) for trial in final.values())
    return (
        f"{total} results from {len(starts)} attempts agree with the ledger, or say that they are "
        f"in doubt ({doubts}); no process is left"
    )


def signals(project, faults, chance):
    project.define(TRIAL, parallel=4, env={"PAUSE": 0.1}, **SETTINGS)
    tally, seen = collections.Counter(), {}
    driver = project.start()
    while tally.total() < faults:
        time.sleep(chance.uniform(0, 0.5))
        if driver.poll() is not None:
            assert driver.returncode == -signal.SIGKILL, driver.output()
            seen = results(project) | seen
            driver = project.spawn(ASSAY, "run", "study.yaml")
        strike(project, chance, tally)
    kill(driver.pid)
    total = len(project.json("trials")) + 4
    project.run("--trials", total)
    print(", ".join(f"{count} {name}" for name, count in sorted(tally.items())))
    print(f"{faults} signals: {verify(project, total, seen)}")


def footprint(pid):
    """Resident MiB, and open descriptors."""
    return int(read(f"/proc/{pid}/statm").split()[1]) / 256, len(os.listdir(f"/proc/{pid}/fd"))


def soak(project, minutes, chance):
    """One driver and one executor live through all of it, while everything around them dies."""
    settings = SETTINGS | {"recovery": {"executor_timeout": "5s", "driver_timeout": "60s"}}
    driver = project.define(TRIAL, parallel=4, env={"PAUSE": 0.1}, **settings).start()
    veterans = {"driver": driver.pid, "executor": project.join("--slots", 2).pid}
    tally, samples = collections.Counter(), {name: [] for name in veterans}
    end = time.monotonic() + 60 * minutes
    while time.monotonic() < end:
        time.sleep(chance.uniform(0, 2))
        strike(project, chance, tally, ROLES[1:], veterans.values())
        for name, pid in veterans.items():
            samples[name].append(footprint(pid))
    project.command("stop")
    total = len(project.json("trials")) + 4
    project.run("--trials", total)
    print(f"{minutes:g} minutes, {tally.total()} signals: {verify(project, total, {})}")
    for name, own in samples.items():
        third = len(own) // 3  # The first fills the caches.
        (before, open_before), (after, open_after) = (
            map(statistics.median, zip(*part, strict=True))
            for part in (own[third:-third], own[-third:])
        )
        print(
            f"{name}: {before:.1f} then {after:.1f} MiB, "
            f"{open_before:g} then {open_after:g} descriptors"
        )
        assert after <= 1.1 * before and open_after <= open_before + 2, f"the {name} does not grow"


@contextlib.contextmanager
def two_hosts():
    """Network namespaces with a cable between them, and the address of the first."""
    names = [f"assay-chaos-{os.getpid()}-{side}" for side in "ab"]
    try:
        for name in names:
            ip("netns", "add", name)
        ip(
            "-n",
            names[0],
            "link",
            "add",
            "cable",
            "type",
            "veth",
            "peer",
            "cable",
            "netns",
            names[1],
        )
        for number, name in enumerate(names, 1):
            ip("-n", name, "address", "add", f"192.0.2.{number}/24", "dev", "cable")
            for link in ("lo", "cable"):
                ip("-n", name, "link", "set", link, "up")
        yield *names, "192.0.2.1"
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def ip(*words):
    subprocess.run(["ip", *words], check=True)


def partition(project):
    total = 12
    with two_hosts() as (near, far, address):
        project.define(TRIAL, launcher="manual", network={"listen": address}, **SETTINGS)
        # The trials outlast the timeout, so those that are cut off run beside their successors.
        project.edit(trials=total, env={"PAUSE": 0.6}).prefix = ["ip", "netns", "exec", near]
        driver = project.start()
        project.join("--slots", 3)
        project.await_ledger(3)
        project.prefix = ["ip", "netns", "exec", far]
        cut_off = project.join("--slots", 2, "--wait", "10s")
        project.prefix = []
        project.await_ledger(5)
        ip("-n", far, "link", "set", "cable", "down")
        project.await_log("is lost: it was silent")
        seen = results(project)
        ip("-n", far, "link", "set", "cable", "up")
        wait_for(lambda: project.log().count(" joined from") == 3, "the executor to come back")
        project.finish(driver)
        project.finish(cut_off)
    assert json.loads(read(project.dir / "result.json"))["finished"] == total
    print(f"partition: {verify(project, total, seen)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--soak", type=float, metavar="MINUTES", help="look for leaks instead")
    parser.add_argument("--studies", type=int, default=0, help="also run this many mixed studies")
    options = parser.parse_args()
    scratch = tempfile.mkdtemp(prefix="assay-chaos-")
    print(f"seed {options.seed}; a failure leaves its files in {scratch}", flush=True)
    with contextlib.closing(Project(f"{scratch}/signals")) as project:
        if options.soak:
            soak(project, options.soak, random.Random(options.seed))
        else:
            signals(project, options.faults, random.Random(options.seed))
    if os.geteuid() == 0:
        with contextlib.closing(Project(f"{scratch}/partition")) as project:
            partition(project)
    else:
        print("partition: skipped, since network namespaces need root")
    if options.studies:
        print(mixed.run_many(scratch, range(options.seed, options.seed + options.studies)))
    subprocess.run(["rm", "-rf", scratch], check=True)


if __name__ == "__main__":
    sys.exit(main())
