"""Executors as Slurm jobs and steps."""

import re
import signal
import subprocess

import pytest
from harness import ASSAY, is_alive, kill, read, send, wait_for

HOLDING = "note $$ $1; hold $1; echo loss=$1"
HELD = {"extra": ["--hold"]}
# Pauses between failed starts are counted in heartbeats.
QUICK = {"recovery": {"executor_timeout": "1s"}}
# Each step is saved once. On TERM it needs a moment to save, and then exits with 0.
STEPPING = """
step=$(cat "$ASSAY_CHECKPOINT_DIR/step" 2>/dev/null || echo 0)
trap 'sleep 0.3; echo $step >"$ASSAY_CHECKPOINT_DIR/step"; exit 0' TERM
step=$((step + 1)); echo step=$step loss=$step
note $SLURM_JOB_ID $ASSAY_TRIAL "$ASSAY_TRIAL_DIR"
[ $step -gt $1 ] || hold never"""


def test_jobs_get_the_resources_of_their_slots(slurm, project):
    script = (
        "note $CUDA_VISIBLE_DEVICES $SLURM_MEM_PER_NODE $OMP_NUM_THREADS; hold all; echo loss=1"
    )
    options = {"slots": 2, "partition": "main", "account": "lab", "time": "90s"}
    resources = {"cpus": 1, "gpus": 0.5, "memory": "300M"}
    project.env.pop("OMP_NUM_THREADS", None)
    driver = slurm.define(project, script, options, resources=resources).start()
    first, second = project.await_ledger(2)
    assert first == second and first[0] in "01" and first[1:] == ["600", "1"]
    assert slurm.call("squeue", "-ho", "%a %C %l %P").split() == ["lab", "2", "2:00", "main"]
    project.release("all")
    project.finish(driver)


def test_a_job_script_becomes_a_study_that_runs_on_its_partition(slurm, project):
    slurm.define(project, "true")
    project.write(
        "train.py",
        """
        import argparse, os
        parser = argparse.ArgumentParser()
        parser.add_argument("--lr", type=float, default=0.01)
        lr = parser.parse_args().lr
        print("job", os.environ.get("SLURM_JOB_PARTITION"), os.environ["SITE"])
        for epoch in 1, 2:
            print(f"epoch {epoch} val_loss {lr + 2 - epoch}")
        """,
    )
    options = "#SBATCH --partition=main --time=5\n#SBATCH -c 1 --mem=300M\n"
    project.write("job.sbatch", f"#!/bin/bash\n{options}export SITE=lab\nsrun python3 train.py\n")
    project.assay("init", "-o", "first.yaml", "--", "job.sbatch")
    assert slurm.call("squeue", "-h") == ""
    project.assay("run", "first.yaml", "--trials=2", "--set=network.listen=127.0.0.1")
    assert "job main lab" in project.assay("logs", "first.yaml", 1).stdout


def test_check_is_exact(slurm, project):
    slurm.define(project, HOLDING, HELD | {"setup": "true"}).edit(parameters={"x": 1})
    driver = project.start()
    slurm.await_jobs(project, "PENDING")
    project.command("stop")
    project.finish(driver, 130)
    assert "Assay asked Slurm, and found nothing against" in project.command("check").stdout
    preview = project.json("check")["submissions"]["executor"]
    project.start()
    [job] = slurm.await_jobs(project, "PENDING")
    assert slurm.call("scontrol", "write", "batch_script", job, "-") == preview["script"]
    assert f"--job-name={slurm.call('squeue', '-ho', '%j').strip()}" in preview["command"]


@pytest.mark.parametrize("how", [["--batch", "--signal=USR1"], []], ids=["time limit", "preempted"])
def test_a_trial_outlasts_eleven_allocations_at_no_cost_in_retries(slurm, project, how):
    driver = slurm.define(project, STEPPING, parameters={"x": 11}).start()
    for count in range(1, 12):
        slurm.cancel(*how, project.await_ledger(count)[-1][0])
    project.finish(driver)
    assert {tuple(line[1:]) for line in project.await_ledger(12)} == {
        ("0", str(project.dir / "trials/0"))
    }
    rows = read(project.dir / "trials/0/metrics.csv").splitlines()[1:]
    assert rows == [f"{step},{step}.0" for step in range(1, 13)]


def test_a_trial_that_never_saves_does_not_take_allocations_for_ever(slurm, project):
    driver = slurm.define(project, "note $SLURM_JOB_ID; hold never", parameters={"x": 1}).start()
    for count in range(1, 6):
        slurm.cancel("--batch", "--signal=USR1", project.await_ledger(count)[-1][0])
    project.finish(driver, 1)
    assert "saves no checkpoint" in project.column("reason")[0]


def test_a_trial_that_cannot_be_split_must_fit_in_a_job(slurm, project):
    slurm.define(project, options={"time": "30m"}, timeout="60m")
    assert "can never fit in a job's `time`" in project.run(status=2).stderr


def test_executors_follow_demand(slurm, project):
    driver = slurm.define(project, HOLDING, {"executors": 8}).start()
    slurm.await_jobs(project, *["RUNNING"] * 3)
    project.await_ledger(3)
    project.release(1, 2)
    slurm.await_jobs(project, "RUNNING")
    project.command("add", "x=7", status=None)
    project.release(3, 7)
    project.finish(driver)
    assert set(slurm.jobs(project, "--states=all").values()) == {"COMPLETED"}


def test_status_says_why_jobs_wait_and_ctrl_c_cancels_them(slurm, project):
    driver = slurm.define(project, options=HELD | {"executors": 3}).start()
    slurm.await_jobs(project, *["PENDING"] * 3)
    project.await_status("is pending (JobHeld")
    send(driver.pid, signal.SIGINT)
    project.finish(driver, 130)
    assert slurm.jobs(project) == {}


def test_a_restart_keeps_jobs_that_wait_unless_they_ask_for_the_wrong_thing(slurm, project):
    # A user's own settings must not hide jobs.
    project.env |= {"SQUEUE_STATES": "RUNNING", "SCANCEL_STATE": "RUNNING"}
    driver = slurm.define(project, options=HELD).start()
    [job] = slurm.await_jobs(project, "PENDING")
    kill(driver.pid)
    name = f"--job-name={project.tag()}-slurm-77"
    stray = slurm.call("sbatch", "--parsable", "--hold", name, "--wrap=true").strip()
    driver = project.start()
    project.await_log(f"ended job {stray}")
    assert list(slurm.jobs(project)) == [job]
    kill(driver.pid)
    slurm.define(project).run()
    assert slurm.jobs(project, "--states=all")[job] == "CANCELLED"


def test_jobs_wait_for_a_reservation_that_has_not_begun(slurm, project):
    period = ["starttime=now+1hour", "duration=60", "nodes=n4", "users=root"]
    slurm.call("scontrol", "create", "reservation", "reservation=later", *period)
    driver = slurm.define(
        project, options={"time": "10m", "extra": ["--reservation=later"]}
    ).start()
    slurm.await_jobs(project, "PENDING")
    send(driver.pid, signal.SIGINT)
    project.finish(driver, 130)
    slurm.call("scontrol", "delete", "reservation=later")


def test_a_copied_study_does_not_own_the_jobs(slurm, project):
    driver = slurm.define(project, options=HELD).start()
    jobs = slurm.await_jobs(project, "PENDING")
    kill(driver.pid)
    subprocess.run(["cp", "-r", project.dir, project.folder / "copy"], check=True)
    project.assay("clean", "copy")
    slurm.define(project).run("--dir", "copy")
    assert list(slurm.jobs(project)) == jobs


def test_executors_that_cannot_start_stop_the_study_with_the_reason(slurm, project):
    slurm.define(project, options={"setup": ["module load cuda/99 || exit 9"]}, **QUICK)
    stderr = project.run(status=1).stderr.splitlines()[-1]
    assert "10 executors in a row failed" in stderr and "module: command not found" in stderr
    assert len(slurm.jobs(project, "--states=all")) == 10


def test_refused_submissions_stop_the_study_with_slurms_message(slurm, project):
    slurm.define(project, **QUICK)
    slurm.call("scontrol", "update", "PartitionName=main", "State=DRAIN")
    try:
        assert "Required partition not available" in project.run(status=1).stderr.splitlines()[-1]
    finally:
        slurm.call("scontrol", "update", "PartitionName=main", "State=UP")


def test_nodes_that_are_only_down_are_waited_for(slurm, project):
    slurm.define(project, resources={"gpus": 2})
    slurm.call("scontrol", "update", "NodeName=n[1-4]", "State=DOWN", "Reason=test")
    try:
        driver = project.start()
        slurm.await_jobs(project, "PENDING")
    finally:
        slurm.call("scontrol", "update", "NodeName=n[1-4]", "State=RESUME")
    project.finish(driver)


def test_trials_finish_elsewhere_when_one_node_fails_them_all(slurm, project):
    script = "[ $SLURMD_NODENAME = n1 ] && hold all && exit 9; note; hold all; echo loss=$1"
    options = {"executors": 2, "extra": ["--exclusive", "--exclude=n[3-4]"]}
    driver = slurm.define(project, script + "; hold end", options).edit(give_up_after=0)
    driver = driver.edit(parameters={"x": list(range(8))}).start()
    project.await_ledger(1)
    project.release("all")
    project.await_log("on n1 is set aside")
    project.release("end")
    project.finish(driver)
    assert set(project.column("state")) == {"completed"}


def test_an_outage_neither_stops_trials_nor_reads_as_no_jobs(slurm, project):
    driver = slurm.define(project, HOLDING).start()
    project.await_ledger(1)
    jobs = slurm.await_jobs(project, "RUNNING")
    with slurm.outage():
        kill(driver.pid)
        assert "Unable to contact" in project.command("clean", "--dry-run").stdout
        driver = project.start()
        project.await_status("Slurm does not answer")
        project.release(1, 2, 3)
        wait_for(lambda: "Waiting until the study's jobs are gone" in driver.output())
    project.finish(driver)
    assert project.column("attempts") == [1, 1, 1]
    assert list(slurm.jobs(project, "--states=all")) == jobs


def test_clean_fails_while_it_cannot_see_the_jobs(slurm, project):
    driver = slurm.define(project, options=HELD).start()
    slurm.await_jobs(project, "PENDING")
    kill(driver.pid)
    with slurm.outage():
        assert "not confirmed gone" in project.command("clean", status=1).stdout
    project.command("clean")
    assert slurm.jobs(project) == {}


def test_a_submission_that_times_out_and_succeeds_does_not_leak(slurm, project):
    # The real sbatch, with the controller frozen under it.
    controller = slurm.controller_pid()
    project.write(
        "bin/sbatch",
        f"""\
        #!/bin/bash
        [[ $* = *--test-only* || -e frozen ]] && exec /usr/bin/sbatch "$@"
        kill -STOP {controller}
        /usr/bin/sbatch "$@"
        echo $? >frozen
        kill -CONT {controller}
        exit 1
        """,
    ).chmod(0o755)
    slurm.define(project, HOLDING)
    project.env["PATH"] = f"{project.folder}/bin:{project.env['PATH']}"
    try:
        driver = project.start()
        project.await_ledger(1)
    finally:
        send(controller, signal.SIGCONT)
    assert read(project.folder / "frozen") == "1\n"
    slurm.await_jobs(project, "RUNNING")
    project.release(1, 2, 3)
    project.finish(driver)
    assert slurm.jobs(project) == {}


def test_an_executor_that_cannot_reach_the_driver_says_what_it_tried(slurm, project):
    # On its own host name, in its own network with nothing in it.
    wrapper = "#!/bin/bash\nexec unshare -un sh -c 'hostname away; exec \"$@\"' - @command@\n"
    project.write("wrapper.sh", wrapper)
    slurm.define(project, options={"template": "wrapper.sh"}, recovery={"driver_timeout": "2s"})
    project.edit(network={"listen": "127.0.0.1", "advertise": "127.0.0.9", "ports": [29731, 29739]})
    project.start()
    wait_for(lambda: re.search(r"slurm-1 is lost.*Tried tcp://127.0.0.9:2973\d", project.log()))


def test_files_travel_where_nodes_cannot_see_the_study(slurm, project, tmp_path):
    script = (
        'note $PWD $(cat data/big | wc -c) $(ls left); echo $1 >"$ASSAY_TRIAL_DIR/m"; echo loss=1'
    )
    (tmp_path / "scratch").mkdir()
    project.write("data/big", "x" * 11_000_000)
    project.write("left/big", "x" * 11_000_000)
    options = {"shared": False, "scratch": str(tmp_path / "scratch"), "files": ["data"]}
    assert "names them: left/big" in slurm.define(project, script, options).run().stderr
    [folder, size] = project.await_ledger(3)[0]
    assert folder.startswith(str(tmp_path / "scratch")) and size == "11000000"
    assert read(project.dir / "trials/2/m") == "3\n"
    assert [path.suffix for path in (tmp_path / "scratch").iterdir()] == [".out"]


def test_ranks_are_one_job_and_end_together(slurm, project):
    script = "note $$ $SLURM_JOB_ID $RANK $ASSAY_ATTEMPT; hold $ASSAY_ATTEMPT; echo loss=$RANK"
    resources = {"ranks": 3, "metrics_from": "mean"}
    driver = slurm.define(project, script, resources=resources, parameters={"x": 1}).start()
    ranks = project.await_ledger(3)
    assert len({rank[1] for rank in ranks}) == 1
    slurm.cancel(ranks[0][1])
    assert sorted(line[2:] for line in project.await_ledger(6)[3:]) == [[n, "2"] for n in "012"]
    assert not any(is_alive(rank[0]) for rank in ranks)
    project.release(2)
    project.finish(driver)
    assert project.column("value") == [1]


def test_an_allocation_is_used_through_srun(slurm, project):
    script = "note $SLURMD_NODENAME $SLURM_JOB_ID; hold all; echo loss=$1"
    slurm.define(project, script, {"srun": True})
    assert "inside an allocation" in project.run(status=2).stderr
    allocation = ["sbatch", "--wait", "--nodes=2", "--ntasks=2", "--output=job.out"]
    job = project.spawn(*allocation, f"--wrap=exec {ASSAY} run study.yaml")
    first, second = project.await_ledger(2)
    assert first[0] != second[0] and first[1] == second[1]
    # A step that is lost is replaced.
    wait_for(lambda: all(executor["job"] for executor in project.executors()))
    slurm.cancel(project.executors()[0]["job"])
    project.await_ledger(3)
    project.release("all")
    project.finish(job)
    assert project.column("value") == [1, 2, 3]
    project.assert_nothing_left()


def test_a_folder_with_an_odd_name_works(slurm, new_project):
    project = new_project("it's 100%j $HOME")
    slurm.define(project, "echo loss=$1", {"setup": "echo set up"}, env=None).run()
    assert read(project.dir / "executors/slurm-1.log").startswith("set up\n")


def test_a_file_that_cannot_travel_is_named_and_holds_up_no_other(slurm, project, tmp_path):
    script = """cd "$ASSAY_TRIAL_DIR"; trap 'echo 1 >blocked; echo 2 >checkpoints/z; exit' TERM
    echo loss=1; note ready; hold never & wait"""
    (tmp_path / "scratch").mkdir()
    options = {"shared": False, "scratch": str(tmp_path / "scratch")}
    driver = slurm.define(project, script, options, parameters={"x": 1}).start()
    project.await_ledger(1)
    (project.dir / "trials/0/blocked/in-the-way").mkdir(parents=True)
    project.command("stop", 0)
    driver.wait()
    assert "not all of its files could be sent back" in driver.output()
    assert read(project.dir / "trials/0/checkpoints/z") == "2\n"


def test_a_relative_log_path_starts_in_the_project_and_srun_is_advised_against(slurm, project):
    (project.folder / "logs").mkdir()
    slurm.define(project, options={"extra": ["--error=logs/%j.err"]}).run()
    assert list(project.folder.glob("logs/*.err")) and project.column("value") == [1, 2, 3]
    assert (
        "Drop `srun`"
        in project.edit(name="other", command="srun ./trial.sh {x}").command("check").stderr
    )
