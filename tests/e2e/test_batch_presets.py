"""PBS and LSF, whose commands here only print what their manuals say that they do."""

import pytest
from harness import read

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
    "lsf": "-q gpu -n 2 -R span[hosts=1] -M 100MB -R rusage[mem=100MB] -gpu num=1 -W 1560",
}


@pytest.mark.parametrize("preset", COMMANDS)
def test_a_preset_submits_lists_and_cancels(project, preset):
    for name, text in COMMANDS[preset].items():
        project.write(f"bin/{name}", text).chmod(0o755)
    (project.folder / "jobs").mkdir()
    project.env |= {
        "PATH": f"{project.folder}/bin:{project.env['PATH']}",
        "CUDA_VISIBLE_DEVICES": "0",
    }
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
