"""The generic launcher, on a real Grid Engine and on Slurm through a study's own commands."""

from harness import kill, wait_for

HOLDING = "note $JOB_ID $NSLOTS; hold all; echo loss=$1"
SAVING = """
trap 'echo >"$ASSAY_CHECKPOINT_DIR/saved"; exit' TERM
[ -e "$ASSAY_CHECKPOINT_DIR/saved" ] || { note $JOB_ID; hold never; }
echo loss=1"""
SLURM = {
    "submit": "sbatch --job-name={name} --output={log} (--time={minutes}) {script}",
    "list": "squeue --noheader --user={user} --format='%i %j %T'",
    "cancel": "scancel {ids}",
    "dry_run": "sbatch --test-only (--time={minutes}) {script}",
    "poll": "500ms",
}


def through_batch(slurm, project, script="echo loss=$1", **options):
    return slurm.define(project, script).edit(launcher={"batch": SLURM | options})


def test_resources_reach_grid_engine(sge, project):
    options = {"time": "1h", "queue": "all.q", "slots": 2}
    driver = sge.define(project, HOLDING, options, resources={"cpus": 1, "memory": "100M"}).start()
    job, slots = project.await_ledger(1)[0]
    assert slots == "2" and "h_rt=3600" in sge.call("qstat", "-j", job)
    project.release("all")
    project.finish(driver)


def test_usr2_before_a_kill_lets_a_trial_save(sge, project):
    driver = sge.define(project, SAVING, parameters={"x": 1}).start()
    sge.cancel(project.await_ledger(1)[0][0])
    project.finish(driver)
    assert len(project.ledger()) == 1 and project.column("attempts") == [2]


def test_an_executor_leaves_before_a_limit_that_gives_no_warning(sge, project):
    stderr = sge.define(project, SAVING, {"time": "10s"}, parameters={"x": 1}).run().stderr
    assert len(project.ledger()) == 1 and project.column("attempts") == [2]
    assert "warning" not in stderr


def test_a_waiting_job_is_adopted_and_then_cleaned(sge, project):
    driver = sge.define(project, options={"extra": ["-h"], "dry_run": ""}).start()
    jobs = sge.await_jobs(project, "hqw")
    kill(driver.pid)
    driver = project.start()
    project.await_status("is pending (hqw)")
    assert list(sge.jobs(project)) == jobs
    kill(driver.pid)
    project.edit(launcher="local").run()
    assert sge.jobs(project) == {}


def test_an_outage_stops_no_trial_and_is_no_empty_queue(sge, project):
    driver = sge.define(project, HOLDING, parameters={"x": 1}).start()
    project.await_ledger(1)
    with sge.outage():
        project.await_log("the scheduler does not answer")
    project.release("all")
    project.finish(driver)
    assert project.column("attempts") == [1] and sge.jobs(project) == {}


def test_a_sites_own_commands_are_enough(slurm, project):
    through_batch(slurm, project, executors=2, time="10m").run()
    assert project.column("value") == [1, 2, 3] and slurm.jobs(project) == {}
    through_batch(slurm, project, extra="--partition=nowhere")
    assert "invalid partition" in project.command("check", status=2).stderr


def test_a_listing_that_cuts_names_short_is_not_believed(slurm, project):
    through_batch(slurm, project, "hold all", list="squeue -ho '%i %.10j'").start()
    project.await_log("`list` cuts a job's name")
    assert len(slurm.jobs(project, "--states=all")) == 1


def test_a_job_that_the_listing_never_shows_is_not_leaked(slurm, project):
    options = {"list": "true", "setup": "sleep 999"}
    through_batch(slurm, project, **options).start()
    project.await_log("`list` never showed it")
    wait_for(lambda: "CANCELLED" in slurm.jobs(project, "--states=all").values())
