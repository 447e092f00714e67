"""peers.py NAME AMOUNT FOLDER

Prints one figure for a peer. Rates are on 2 workers, and leave its imports and start-up out.
"""

import io
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

WORKERS = 2
STEPS = 100

LAUNCH = """
import sys, time, optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
storage = JournalStorage(JournalFileBackend(sys.argv[1]))
study = optuna.create_study(storage=storage, sampler=optuna.samplers.RandomSampler())
study.optimize(lambda trial: [trial.suggest_float("x", 0, 1), time.time()][1], 1)
print(study.best_value)
"""


def enter_loopback() -> None:
    devices = Path("/proc/self/net/dev").read_text().splitlines()[2:]
    routes = Path("/proc/self/net/route").read_text().splitlines()[1:]
    if routes or any(line.split()[1] != "0" for line in devices):
        sys.exit("run peers in a new network namespace: unshare -rn")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def optuna_study(folder: Path) -> Any:
    import optuna
    from optuna.storages.journal import JournalFileBackend, JournalStorage

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return optuna.create_study(
        study_name="peer",
        storage=JournalStorage(JournalFileBackend(str(folder / "journal"))),
        sampler=optuna.samplers.RandomSampler(),
        pruner=optuna.pruners.MedianPruner(),
        load_if_exists=True,
    )


def optuna_seconds(folder: Path, objective: Callable[[Any], float], trials: int) -> float:
    study = optuna_study(folder)
    before = len(study.trials)
    studies = [optuna_study(folder) for _ in range(WORKERS)]
    fork = multiprocessing.get_context("fork").Process
    workers = [fork(target=own.optimize, args=(objective, trials // WORKERS)) for own in studies]
    start = time.perf_counter()
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    seconds = time.perf_counter() - start
    assert len(study.trials) == before + trials
    return seconds


def optuna_rate(trials: int, folder: Path) -> float:
    return trials / optuna_seconds(folder, lambda trial: trial.suggest_float("x", 0, 1), trials)


def optuna_report_rate(history: int, folder: Path) -> float:
    from optuna.trial import create_trial

    def curve(trial: int) -> dict[int, float]:
        return {step: 1 / step - trial for step in range(1, STEPS + 1)}

    def train(trial: Any) -> float:
        for step, value in curve(trial.number).items():
            trial.report(value, step)
            assert not trial.should_prune()
        return value

    done = [create_trial(value=-n, intermediate_values=curve(n)) for n in range(history)]
    optuna_study(folder).add_trials(done)
    trials = 20
    return STEPS * trials / optuna_seconds(folder, train, trials)


def optuna_launch_seconds(_trials: int, folder: Path) -> float:
    start = time.time()
    command = [sys.executable, "-c", LAUNCH, str(folder / "journal")]
    return float(subprocess.check_output(command, stderr=subprocess.DEVNULL)) - start


def hyperqueue_rate(tasks: int, folder: Path) -> float:
    """With its defaults: two files of output for each task, and no journal."""
    from hyperqueue import Job, LocalCluster
    from hyperqueue.cluster import WorkerConfig

    os.chdir(folder)
    sys.stderr = io.StringIO()  # It always draws a progress bar.
    job = Job()
    for index in range(tasks):
        job.program(["/bin/echo", f"loss={index / tasks}"])
    with LocalCluster(str(folder), WorkerConfig(cores=WORKERS)) as cluster:
        client = cluster.client()
        start = time.perf_counter()
        client.wait_for_jobs([client.submit(job)])
        return tasks / (time.perf_counter() - start)


def keep_ray_on_loopback(folder: Path) -> None:
    """Ray asks cloud metadata addresses and probes a public one, unless it is told all of this."""
    (folder / "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
    os.environ.update(
        HOME=str(folder),
        RAY_USAGE_STATS_ENABLED="0",
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        AWS_EC2_METADATA_DISABLED="true",
    )


def ray_rate(trials: int, folder: Path) -> float:
    keep_ray_on_loopback(folder)
    import ray
    from ray import tune

    if not ray.__version__.startswith("2.54."):
        sys.exit("only Ray 2.54 is known to stay on loopback with these settings")
    ray.init(
        address="local",
        num_cpus=WORKERS,
        num_gpus=0,
        resources={"TPU": 0},
        include_dashboard=False,
        _node_ip_address="127.0.0.1",
        logging_level="ERROR",
    )
    results = tune.Tuner(
        lambda config: {"loss": config["x"], "at": time.time()},
        param_space={"x": tune.uniform(0, 1)},
        tune_config=tune.TuneConfig(num_samples=trials, reuse_actors=True),
        run_config=tune.RunConfig(storage_path=str(folder), verbose=0),
    ).fit()
    # From the first result on, since its actors take seconds to start.
    times: list[float] = [result.metrics["at"] for result in results]
    ray.shutdown()
    return trials / (max(times) - min(times))


PEERS = {
    "optuna": optuna_rate,
    "optuna-reports": optuna_report_rate,
    "optuna-launch": optuna_launch_seconds,
    "hyperqueue": hyperqueue_rate,
    "ray": ray_rate,
}

if __name__ == "__main__":
    enter_loopback()
    print(PEERS[sys.argv[1]](int(sys.argv[2]), Path(sys.argv[3])))
