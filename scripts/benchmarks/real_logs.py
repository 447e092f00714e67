"""How many real training logs are read right with only the objective set.

FOLDER has a folder for each log, with `output.log` and an `expected.json` that gives its `metric`
and its `points`. If it also lists defensible `objectives`, each with its `direction` and `final`
value, the choice of `assay init` is judged too. Logs from public repositories stay outside the
project.
"""

import argparse
import json
import math
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

Curve = list[list[float]]
SETTING = re.compile(r"`metrics\.(\w+): (\{.*?\})`")


@dataclass
class Reading:
    curve: Curve
    value: float | None
    has_doubt: bool
    settings: list[dict[str, Any]]


def is_close(got: float | None, wanted: float) -> bool:
    return got is not None and math.isclose(got, wanted, rel_tol=1e-6)


def agree(got: Curve, wanted: Curve, column: int) -> bool:
    return len(got) == len(wanted) and all(
        is_close(one[column], other[column]) for one, other in zip(got, wanted, strict=True)
    )


def replay(
    assay: Path, log: Path, metric: str, settings: dict[str, Any], *, lists: bool = False
) -> Reading:
    """Runs the log as a trial. With `lists`, it also gathers the settings of `check --log`."""
    study = {"command": ["cat", str(log)], "objective": {"minimize": metric}, "metrics": settings}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "study.json")
        file.write_text(json.dumps(study | {"trials": 1}))

        def call(command: str, *options: str | Path) -> subprocess.CompletedProcess[str]:
            words: list[str | Path] = [assay, command, file, *options]
            return subprocess.run(words, capture_output=True, errors="replace", check=False)

        run = call("run")
        trial = json.loads(call("trials", "--json", "--curves").stdout)[0]
        listed = json.loads(call("check", "--log", log, "--json").stdout)["series"] if lists else []
    offered = [{key: yaml.safe_load(text)} for key, text in SETTING.findall(run.stderr)]
    for series in (one for one in listed if one["name"] == metric):
        offered += [series["setting"], *series["step_settings"]]
    has_doubt = run.returncode != 0 or "warning" in run.stderr
    return Reading(trial.get("curves", {}).get(metric, []), trial["value"], has_doubt, offered)


def verdicts_on(assay: Path, case: Path) -> list[str]:
    expected = json.loads((case / "expected.json").read_text())
    log, metric, wanted = case / "output.log", expected["metric"], expected["points"]
    final = wanted[-1][1]
    # A label lists points as they were printed, and a curve lists them in order of step.
    wanted = sorted(wanted, key=lambda point: point[0])
    reading = replay(assay, log, metric, {})

    def is_exact(curve: Curve) -> bool:
        return agree(curve, wanted, 0) and agree(curve, wanted, 1)

    if is_exact(reading.curve):
        return ["exact"] + ["needless doubt"] * reading.has_doubt
    has_values = agree(reading.curve, wanted, 1)
    verdicts = ["right values at other steps" if has_values else "other values"]
    if not (has_values or reading.has_doubt or is_close(reading.value, final)):
        verdicts.append("wrong final value and no doubt")
    offered = replay(assay, log, metric, {}, lists=True).settings
    if any(is_exact(replay(assay, log, metric, one).curve) for one in offered):
        verdicts.append("mended by an offered setting")
    return verdicts


def verdict_on_objective(assay: Path, case: Path) -> list[str]:
    defensible = json.loads((case / "expected.json").read_text()).get("objectives")
    if not defensible:
        return []
    words: list[str | Path] = [assay, "init", "--json", "--log", case / "output.log", "--", "true"]
    with tempfile.TemporaryDirectory() as folder:
        answer = json.loads(
            subprocess.run(words, cwd=folder, capture_output=True, check=False).stdout
        )
    if answer["to_fill_in"]:
        return ["objective left to the user"]
    direction, metric = next(iter(yaml.safe_load(answer["study"])["objective"].items()))
    value = replay(assay, case / "output.log", metric, {}).value
    is_right = any(
        one["direction"] == direction and is_close(value, one["final"]) for one in defensible
    )
    return [] if is_right else ["other objective"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--assay", type=Path, default=Path("build/bin/assay"))
    options = parser.parse_args()
    cases = sorted(path.parent for path in options.folder.resolve().glob("*/output.log"))
    if not cases:
        sys.exit(f"{options.folder} has no logs, so nothing was measured")
    counts = Counter({"logs": len(cases)})
    for case in cases:
        verdicts = verdicts_on(options.assay.resolve(), case)
        verdicts += verdict_on_objective(options.assay.resolve(), case)
        counts.update(verdicts)
        if verdicts != ["exact"]:
            print(f"{case.name}: {', '.join(verdicts)}")
    print(json.dumps(counts))
    return 0


if __name__ == "__main__":
    sys.exit(main())
