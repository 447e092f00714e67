"""PBS and LSF, whose commands here only print what their manuals say that they do."""

import os
import shutil
import signal

import pytest
from harness import BUILD, is_alive, read, send, wait_for

# Each job is a process, and a file that holds its name.
SUBMIT = """#!/bin/bash
echo "$@" >>submitted
while [[ $1 != -[NJ] ]]; do shift; done
script=$(cat)
setsid bash -c "$script" </dev/null >/dev/null 2>&1 &
until [ "$(cut -d ' ' -f 6 /proc/$!/stat)" = $! ]; do :; done
echo "$2" >"jobs/$!"
"""
EACH_JOB = """#!/bin/bash
for file in jobs/*; do
  id=${file#*/} name=$(cat "$file" 2>/dev/null) || continue
  grep -qs '^State:.[RSD]' /proc/$id/status && live=1 || live=
  %s
done
"""
QSTAT = r"""[[ " $* " != *" $id.server "* ]] || printf 'Job Id: %s.server\n    Job_Name = %s
    Job_Owner = me@login\n    job_state = R
    Variable_List = A=1,\n\tB=job_state = F\n\n' $id $name"""
BJOBS = """[ "$live" ] && echo "$id $name RUN -" || echo "$id $name EXIT TERM_OWNER: killed"
  found=1"""
COMMANDS = {
    "pbs": {
        "qsub": SUBMIT + 'echo "$!.server"',
        "qselect": EACH_JOB % '[ -z "$live" ] || echo $id.server' + "true",
        "qstat": EACH_JOB % QSTAT + "true",
        "qdel": '#!/bin/bash\nkill "${@%.server}"',
    },
    "lsf": {
        "bsub": SUBMIT + 'echo "Job <$!> is submitted to queue <gpu>."',
        "bjobs": EACH_JOB % BJOBS + '[ "$found" ] || { echo No job found >&2; exit 255; }',
        "bkill": '#!/bin/bash\nkill "$@"',
    },
}
REQUESTS = {
    "pbs": "-q gpu -l select=1:ncpus=2:mem=100mb:ngpus=1 -l walltime=26:00:00",
    "lsf": "-q gpu -n 2 -R span[hosts=1] -M 100MB -R rusage[mem=100MB]"
    " -gpu num=1:j_exclusive=yes -W 1560",
}


def install(project, preset, **commands):
    for name, text in (COMMANDS[preset] | commands).items():
        project.write(f"bin/{name}", text).chmod(0o755)
    (project.folder / "jobs").mkdir()
    project.env |= {
        "PATH": f"{project.folder}/bin:{project.env['PATH']}",
        "CUDA_VISIBLE_DEVICES": "0",
    }
    return {"batch": {"preset": preset, "poll": "200ms"}}


@pytest.mark.parametrize("preset", COMMANDS)
def test_a_preset_submits_lists_and_cancels(project, preset):
    install(project, preset)
    options = {"preset": preset, "queue": "gpu", "time": "26h", "poll": "200ms"}
    resources = {"cpus": 2, "memory": "100M", "gpus": 1}
    script = "note; hold all; echo loss=$1"
    driver = project.define(
        script, launcher={"batch": options}, resources=resources, grace="1s"
    ).start()
    project.await_ledger(1)
    assert read(project.folder / "submitted").endswith(REQUESTS[preset] + "\n")
    [job] = [executor["job"] for executor in project.executors()]
    driver.kill()
    assert job in [item["id"] for item in project.json("clean")["ended"]]
    project.release("all")
    project.run()
    assert project.column("value") == [1, 2, 3]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"preset": "psb"}, "Did you mean 'pbs'?"),
        ({}, "Give a `preset`, or `submit`, `list` and `cancel`"),
        ({"submit": "true {script}"}, "this needs {name}"),
        ({"submit": "true {name} {memroy}"}, "Did you mean 'memory'?"),
        ({"submit": "true {name} < {script}"}, "no shell reads this command"),
        ({"submit": "true {name} -t {time}"}, "no value for {time}"),
        ({"cancel": "scancel --me"}, "this needs {ids}"),
        ({"pattern": "(\\d+)"}, "the groups id and name"),
    ],
)
def test_bad_commands_are_refused_at_their_place(project, options, words):
    stderr = project.define(launcher={"batch": options}).command("check", status=2).stderr
    assert words in stderr and "study.yaml:" in stderr


def test_jobs_are_still_submitted_after_assay_was_installed_again(project, tmp_path):
    root = tmp_path / "installed"
    shutil.copytree(BUILD / "bin", root / "bin")
    (root / "share").symlink_to(BUILD / "share")
    project.define("note; hold all; echo loss=$1", launcher=install(project, "pbs"), grace="1s")
    driver = project.spawn(root / "bin/assay", "run", "study.yaml")
    project.await_ledger(1)
    shutil.rmtree(root / "bin")
    shutil.copytree(BUILD / "bin", root / "bin")
    [job] = os.listdir(project.folder / "jobs")
    send(int(job), signal.SIGTERM)
    wait_for(lambda: len(project.ledger()) > 1 or driver.poll() is not None)
    project.release("all")
    wait_for(lambda: driver.poll() is not None)
    assert driver.returncode == 0, driver.output()
    assert project.column("value") == [1, 2, 3]


def test_under_pbs_a_trial_is_in_its_jobs_session_and_has_its_own_threads(project):
    launcher = install(project, "pbs")
    project.env |= {"PBS_JOBID": "1", "PBS_ENVIRONMENT": "PBS_BATCH", "NCPUS": "2"}
    project.env["OMP_NUM_THREADS"] = "2"
    script = "note $(cut -d ' ' -f 6 /proc/$$/stat) $OMP_NUM_THREADS; echo loss=$1"
    project.define(script, launcher=launcher, resources={"cpus": 1}).run()
    assert set(project.ledger()) == {f"{job} 1" for job in os.listdir(project.folder / "jobs")}


def test_a_job_that_pbs_can_never_run_is_given_up_with_its_reason(project):
    comment = "job_state = Q\\n    comment = Can Never Run: Insufficient amount of resource: ngpus"
    qstat = EACH_JOB % QSTAT.replace("job_state = R", comment) + "true"
    qsub = SUBMIT.replace('"$script"', "'exec sleep 999'") + 'echo "$!.server"'
    project.define(launcher=install(project, "pbs", qstat=qstat, qsub=qsub)).start()
    project.await_log("can never start: Can Never Run: Insufficient amount of resource: ngpus")


def test_a_trial_that_dies_of_lsfs_warning_goes_on_in_the_next_job(project):
    script = "note $$; [ $ASSAY_ATTEMPT = 1 ] && hold never; echo loss=1"
    driver = project.define(script, launcher=install(project, "lsf"), parameters={"x": [1]}).start()
    [[trial]] = project.await_ledger(1)
    [job] = os.listdir(project.folder / "jobs")
    send(int(job), signal.SIGSTOP)
    send(int(trial), signal.SIGUSR2)
    wait_for(lambda: not is_alive(trial))
    send(int(job), signal.SIGUSR2)
    send(int(job), signal.SIGCONT)
    project.finish(driver)
    assert (project.column("state"), project.column("attempts")) == (["completed"], [2])
