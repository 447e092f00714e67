"""warm_peers.py optuna|ray TRIALS FOLDER

Prints a peer's no-op trials a second on 2 workers. Its imports and start-up are not counted.
"""

import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

WORKERS = 2


def optuna_seconds(trials: int, folder: Path) -> float:
    import optuna
    from optuna.storages.journal import JournalFileBackend, JournalStorage

    optuna.logging.set_verbosity(optuna.logging.ERROR)

    def open_study() -> Any:
        return optuna.create_study(
            study_name="no-op",
            storage=JournalStorage(JournalFileBackend(str(folder / "journal"))),
            sampler=optuna.samplers.RandomSampler(),
            load_if_exists=True,
        )

    def work() -> None:
        open_study().optimize(lambda trial: trial.suggest_float("x", 0, 1), trials // WORKERS)

    study = open_study()
    workers = [multiprocessing.get_context("fork").Process(target=work) for _ in range(WORKERS)]
    start = time.perf_counter()
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    seconds = time.perf_counter() - start
    assert len(study.trials) == trials
    return seconds


def keep_ray_on_loopback(folder: Path) -> None:
    """Ray asks cloud metadata addresses and probes a public one, unless all of this is in place."""
    devices = Path("/proc/self/net/dev").read_text().splitlines()[2:]
    routes = Path("/proc/self/net/route").read_text().splitlines()[1:]
    if routes or any(line.split()[1] != "0" for line in devices):
        sys.exit("run Ray in a new network namespace: unshare -rn")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    (folder / "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
    os.environ.update(
        HOME=str(folder),
        RAY_USAGE_STATS_ENABLED="0",
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        AWS_EC2_METADATA_DISABLED="true",
    )


def ray_seconds(trials: int, folder: Path) -> float:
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
    return max(times) - min(times)


if __name__ == "__main__":
    measure = {"optuna": optuna_seconds, "ray": ray_seconds}[sys.argv[1]]
    print(int(sys.argv[2]) / measure(int(sys.argv[2]), Path(sys.argv[3])))
