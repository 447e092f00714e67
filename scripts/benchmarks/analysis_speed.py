"""The memory that ablating a 1 GB table takes, and the time for importance on 10,000 trials."""

import json
import random
import sys
import tempfile
from pathlib import Path

from measure import Results, peak_mib, seconds, usual_options


def write_table(path: Path) -> None:
    rows = "".join(f'{i},{random.random()},"a, ""b""\nc",{i % 2}\n' for i in range(100_000))
    with path.open("w") as file:
        file.write("id,age,note,label\n")
        while file.tell() < 10**9:
            file.write(rows)


def ablation_mib(assay: Path, folder: Path) -> float:
    """The driver's peak, or its executor's as the trial reads it from its guardian's parent."""
    write_table(folder / "table.csv")
    status = "/proc/$(cut -d ' ' -f 4 /proc/$PPID/stat)/status"
    study = {
        "command": ["sh", "-c", f"wc -c <{{dataset}}; grep VmHWM {status}"],
        "objective": {"maximize": "VmHWM"},
        "ablation": {"dataset": "table.csv", "features": ["age"]},
    }
    (folder / "ablation.json").write_text(json.dumps(study))
    driver = peak_mib([assay, "run", folder / "ablation.json"])
    result = json.loads((folder / "runs/ablation/result.json").read_text())
    assert result["counts"]["completed"] == 2
    return max(driver, float(result["best"]["value"]) / 1024)


def importance_seconds(assay: Path, folder: Path, rounds: int) -> list[float]:
    """Over 10 parameters."""
    (folder / "f.py").write_text(
        "def f(**x): return sum(i * v * v for i, v in enumerate(x.values()))"
    )
    parameters = [f"--parameter=x{index}=float(-1,1)" for index in range(10)]
    study = folder / "importance"
    search = ["--minimize=loss", "--set=search=random", "--trials=10000", "--parallel=2"]
    seconds([assay, "run", "--dir", study, f"--function={folder}/f.py:f", *search, *parameters])
    return [seconds([assay, "importance", study]) for _ in range(rounds)]


def main() -> int:
    options = usual_options(__doc__).parse_args()
    results = Results()
    with tempfile.TemporaryDirectory(dir=options.scratch) as name:
        results.at_most(64, "MiB to ablate 1 GB", ablation_mib(options.assay, Path(name)))
        times = importance_seconds(options.assay, Path(name), options.rounds)
        results.at_most(2, "seconds for importance", *times)
    return results.status


if __name__ == "__main__":
    sys.exit(main())
