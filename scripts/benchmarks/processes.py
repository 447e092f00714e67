"""A process for each trial: the rate beside xargs and HyperQueue, and an executor's memory."""

from importlib.util import find_spec

from measure import Bench, remark, seconds

TRIALS = 3000


def rate(bench: Bench) -> None:
    words = "".join(f"loss={index / TRIALS}\n" for index in range(TRIALS))
    to_xargs, to_hyperqueue = [], []
    for _ in range(bench.rounds):
        limit = TRIALS / seconds(["xargs", "-P2", "-n1", "/bin/echo"], words)
        ours = TRIALS / bench.run(
            bench.define(command="/bin/echo loss={x}", search="auto", trials=TRIALS)
        )
        theirs = bench.peer("hyperqueue", TRIALS) if find_spec("hyperqueue") else 0
        remark(f"xargs {limit:.0f}/s, Assay {ours:.0f}/s, HyperQueue {theirs:.0f}/s")
        to_xargs.append(ours / limit)
        to_hyperqueue += [ours / theirs] if theirs else []
    bench.at_least(0.7, "A process a trial, times xargs", *to_xargs)
    if to_hyperqueue:
        bench.at_least(1, "A process a trial, times HyperQueue", *to_hyperqueue)


def memory(bench: Bench) -> None:
    """Each trial floods its executor, and then prints the peak of its guardian's parent."""
    script = (
        "seq -f 'step=%g loss={x}' 20000; head -c 20000000 /dev/zero | tr '\\0' x; echo;"
        " grep VmHWM /proc/$(cut -d ' ' -f 4 /proc/$PPID/stat)/status"
    )
    study = bench.define(command=["sh", "-c", script], trials=6, metrics={"names": ["VmHWM"]})
    bench.run(study)
    peak = max(trial["metrics"]["VmHWM"] for trial in bench.json("trials", study))
    bench.at_most(15, "An executor's MiB", peak / 1024)
