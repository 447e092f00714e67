"""CPUs, memory, GPUs and ranks, on this host."""

import collections
import json
import os

import pytest
from harness import is_alive, kill, read

EIGHT = {"x": list(range(8))}


@pytest.mark.parametrize("devices", [["4", "5"], ["GPU-8f6a", "GPU-03bc"]])
def test_half_a_gpu_each_puts_two_trials_on_each_device(project, devices):
    project.env["CUDA_VISIBLE_DEVICES"] = ",".join(devices)
    script = "note $CUDA_VISIBLE_DEVICES; hold all; echo loss=$1"
    driver = project.define(script, parameters=EIGHT, resources={"gpus": 0.5}, parallel=6).start()
    project.await_ledger(4)
    project.await_status("each run needs 0.5 GPUs, so 4 of 6 fit")
    assert collections.Counter(project.ledger()) == dict.fromkeys(devices, 2)
    project.release("all")
    project.finish(driver)


def test_whole_gpus_are_never_shared_and_zero_hides_them(project):
    project.env["CUDA_VISIBLE_DEVICES"] = "0,1,2,3,4"
    script = 'note "[$CUDA_VISIBLE_DEVICES]"; hold all; echo loss=$1'
    driver = project.define(script, resources={"gpus": 2}, parallel="auto").start()
    assert sorted(project.await_ledger(2)) == [["[0,1]"], ["[2,3]"]]
    project.release("all")
    project.finish(driver)
    project.edit(resources={"gpus": 0}).run("--dir", "other")
    assert project.ledger()[3:] == ["[]"] * 3


def test_the_affinity_is_what_there_is(project):
    project.prefix = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    assert "1 at a time" in project.define(parallel="auto").command("check").stdout
    refusal = project.edit(resources={"cpus": 2}).run(status=2).stderr
    assert "study.yaml:" in refusal and "may use 1 CPU" in refusal
    assert not project.dir.exists()


@pytest.mark.parametrize(
    "resources", [{"gpus": 1}, {"memory": "900T"}, {"gpus": 1.5}, {"memory": 4}]
)
def test_what_can_never_fit_is_refused(project, resources):
    project.env["CUDA_VISIBLE_DEVICES"] = ""
    assert "study.yaml:" in project.define(resources=resources).run(status=2).stderr


def test_thread_counts_follow_cpus_unless_the_user_set_them(project):
    project.env.pop("OMP_NUM_THREADS", None)
    project.env["MKL_NUM_THREADS"] = "7"
    script = "note $OMP_NUM_THREADS $MKL_NUM_THREADS $OPENBLAS_NUM_THREADS; echo loss=1"
    project.define(script, resources={"cpus": 1}, env={"OPENBLAS_NUM_THREADS": 9}).run()
    assert set(project.ledger()) == {"1 7 9"}


def test_an_executor_too_small_for_a_run_is_told_so(project):
    project.env["CUDA_VISIBLE_DEVICES"] = ""
    project.define(launcher="manual", resources={"gpus": 1}).start()
    executor = project.join()
    executor.wait()
    assert "a run needs 1 GPU, and it has" in executor.output()


def test_ranks_share_parameters_and_give_one_point_a_step(project):
    script = """
    note $1 $RANK $LOCAL_RANK $WORLD_SIZE $MASTER_ADDR $MASTER_PORT; hold all
    for step in 1 2; do echo step=$step loss=$((10 * RANK + step)); done"""
    driver = project.define(script, parameters={"x": [1, 2]}, resources={"ranks": 4}, parallel=2)
    driver = driver.start()
    lines = project.await_ledger(8)
    assert sorted(line[:5] for line in lines) == [
        [x, rank, rank, "4", "127.0.0.1"] for x in "12" for rank in "0123"
    ]
    assert len({line[5] for line in lines}) == len({(line[0], line[5]) for line in lines}) == 2
    project.release("all")
    project.finish(driver)
    assert read(project.dir / "trials/0/metrics.csv") == "step,loss\n1,1.0\n2,2.0\n"
    assert "loss=32" in read(project.dir / "trials/0/training_logs_3/output.log")


@pytest.mark.parametrize(("source", "value"), [(2, 20), ("mean", 10)])
def test_another_rank_or_the_mean_can_count(project, source, value):
    resources = {"ranks": 3, "metrics_from": source}
    project.define("echo loss=$((10 * RANK))", parameters={"x": 1}, resources=resources).run()
    assert project.column("value") == [value]
    assert read(project.dir / "trials/0/metrics.csv") == f"step,loss\n1,{value}.0\n"


def test_a_mean_survives_the_driver(project):
    script = "[ $RANK = 1 ] && hold late; echo step=1 loss=$((4 * RANK + 2)); note; hold end"
    resources = {"ranks": 2, "metrics_from": "mean"}
    driver = project.define(script, parameters={"x": 1}, resources=resources).start()
    project.await_ledger(1)
    kill(driver.pid)
    project.release("late", "end")
    project.run()
    assert (project.column("value"), project.column("attempts")) == ([4], [1])


def test_one_ranks_failure_ends_them_all(project):
    script = "note $$; [ $RANK = 1 ] && hold all && echo broken >&2 && exit 3; hold never"
    driver = project.define(script, parameters={"x": 1}, resources={"ranks": 3}).start()
    pids = project.await_ledger(3)
    project.release("all")
    project.finish(driver, 1)
    assert project.column("reason") == ["rank 1: exit status 3: broken"]
    assert not any(is_alive(pid) for [pid] in pids)


def test_ranks_start_all_or_none_across_executors(project):
    script = 'echo "$TF_CONFIG" >"$ASSAY_RANK_DIR/tf.json"; note $RANK; echo loss=$RANK'
    resources = {"ranks": 3, "tf_config": "evaluator"}
    driver = project.define(script, parameters={"x": 1}, resources=resources, launcher="manual")
    driver = driver.start()
    project.join("--slots", 2)
    project.await_status("waiting for 3 slots for one run's ranks, of which 2 are there")
    assert project.ledger() == []
    project.join()
    project.finish(driver)
    configs = [json.loads(read(project.dir / f"trials/0/training_logs_{n}/tf.json")) for n in "012"]
    assert [config["task"]["type"] for config in configs] == ["chief", "worker", "evaluator"]
    assert configs[0]["cluster"] == configs[2]["cluster"]
    assert project.column("value") == [2]
