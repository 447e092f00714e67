"""The driver as a chain of Slurm jobs."""

import json

import pytest
from harness import kill, read, wait_for

HOLDING = "note $$ $1; hold $1; echo loss=$1"


def driver_job(project, other_than=None):
    """The job of the driver that listens, and its pid."""

    def look():
        claims = [read(path) for path in project.dir.glob("owner/*")]
        if any(claims) and (project.dir / "driver.json").exists():
            claim = json.loads(claims[0])
            return claim["job"] != other_than and (claim["job"], claim["pid"])

    return wait_for(look, "a driver")


def test_the_driver_outlives_its_time_limit_and_a_crash(slurm, project):
    first = slurm.define(project, HOLDING).json("submit")["job"]
    project.await_ledger(1)
    slurm.await_jobs(project, "RUNNING", "RUNNING", "PENDING")
    assert "already being run" in project.command("submit", status=1).stderr
    assert f", in job {first}\n" in project.command("status").stdout
    # More often than a chain may stall, since a trial is running.
    job = first
    for _ in range(4):
        wait_for(project.executors)
        slurm.cancel("--batch", "--signal=USR1", job)
        job, pid = driver_job(project, other_than=job)
    kill(pid)
    project.release(1, 2, 3)
    project.await_status("finished after")
    slurm.await_jobs(project)
    assert project.column("attempts") == [1, 1, 1]
    assert "Best: trial 0" in read(project.dir / "driver-jobs.out")


def test_the_chain_ends_after_three_drivers_without_progress(slurm, project):
    slurm.define(project, HOLDING).command("submit")
    project.await_ledger(1)
    job = None
    for _ in range(3):
        job, pid = driver_job(project, other_than=job)
        slurm.await_jobs(project, "RUNNING", "RUNNING", "PENDING")
        kill(pid)
    project.await_status("3 driver jobs in a row made no progress")
    slurm.await_jobs(project)
    project.assert_nothing_left()


@pytest.mark.parametrize("verb", ["stop", "clean"])
def test_the_user_ends_the_chain(slurm, project, verb):
    slurm.define(project, HOLDING).command("submit")
    project.await_ledger(1)
    project.command(verb)
    slurm.await_jobs(project)
    assert len(slurm.jobs(project, "--states=all")) == 3
    project.assert_nothing_left()


def test_a_driver_that_waits_is_shown_and_can_be_cancelled(slurm, project):
    slurm.define(project, options={"driver": {"extra": "--hold"}}).command("submit")
    assert project.json("status")["state"] == "submitted"
    project.await_status("JobHeld")
    assert "submitted already" in project.command("submit", status=1).stderr
    project.command("stop")
    assert slurm.jobs(project) == {} and project.json("status")["state"] == "interrupted"
    project.command("submit")
    project.run()
    assert slurm.jobs(project) == {}


def test_slurm_vouches_for_the_death_of_a_driver_on_another_node(slurm, project):
    # Like another node's, its processes cannot be seen from here.
    wrapper = "#!/bin/bash\nexec unshare --pid --kill-child --mount-proc @command@\n"
    project.write("wrapper.sh", wrapper)
    slurm.define(project, options={"extra": "--hold", "driver": {"template": "wrapper.sh"}})
    project.command("submit")
    job, _ = driver_job(project)
    successor = slurm.await_jobs(project, "RUNNING", "PENDING", "PENDING")[1]
    assert "cannot be checked from this host" in project.run(status=1).stderr
    slurm.cancel(successor)
    kill(*project.processes())
    wait_for(lambda: job not in slurm.jobs(project))
    assert list(project.dir.glob("owner/*"))
    slurm.define(project).run()
    assert slurm.jobs(project) == {}
