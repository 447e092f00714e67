"""tidy.py BUILD_DIR CACHE_DIR

Runs clang-tidy on every source file that has changed, in itself or in a header, since it passed.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = ["clang-tidy-19", "--quiet", f"--config-file={ROOT}/.clang-tidy"]
BATCH = 12
Flags = tuple[str, ...]


@cache
def with_headers(file: Path) -> frozenset[Path]:
    names = re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE)
    if "<assay/assay.hpp>" in file.read_text():
        names.append("executor/clients/cpp/assay/assay.hpp")
    return frozenset({file}).union(*(with_headers(ROOT / name) for name in names))


def fingerprint(file: Path) -> str:
    inputs = [ROOT / ".clang-tidy", *sorted(with_headers(file))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()


def own_names(file: Path) -> set[str]:
    """Roughly, what it declares at the top level."""
    return set(
        re.findall(
            r"^(?!TEST|namespace)\w[^(={:\n]*?(\w+)(?:\(| [={:])",
            file.read_text().replace("::", "_"),
            re.MULTILINE,
        )
    )


def batches_of(files: list[Path]) -> list[list[Path]]:
    """Files whose names do not clash, and so can be read as one."""
    batches: list[tuple[list[Path], set[str]]] = []
    for file in files:
        names = own_names(file)
        fitting = (one for one in batches if len(one[0]) < BATCH and not one[1] & names)
        if (batch := next(fitting, None)) is None:
            batches.append(batch := ([], set()))
        batch[0].append(file)
        batch[1].update(names)
    return [files for files, _ in batches]


def check(files: list[Path], flags: Flags, build: Path, passed: Path) -> bool:
    """Most of the time goes to the libraries' headers, so files share one reading of those."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(f'#include "{file}"  // NOLINT\n' for file in files)
        joined.flush()
        source = joined.name if len(files) > 1 else files[0]
        command = [*TIDY, str(source), "--", *flags, "-Wno-unknown-warning-option"]
        result = subprocess.run(command, cwd=build, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        for file in files:
            (passed / fingerprint(file)).touch()
        return True
    if len(files) > 1 and "clang-diagnostic-error" in result.stdout:  # They may clash after all.
        halves = files[: len(files) // 2], files[len(files) // 2 :]
        return sum(check(half, flags, build, passed) for half in halves) == len(halves)
    print(result.stdout or result.stderr, flush=True)
    return False


def main(build: Path, passed: Path) -> int:
    passed.mkdir(parents=True, exist_ok=True)
    targets: dict[Flags, list[Path]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        targets[tuple(words[1 : words.index("-o")])].append(Path(entry["file"]))
    targets["-std=c++20", f"-I{ROOT}"] += ROOT.glob("tests/fuzz/*.cpp")  # Of another build.
    jobs = [
        (batch, flags, build, passed)
        for flags, files in targets.items()
        for batch in batches_of(
            [file for file in files if not (passed / fingerprint(file)).exists()]
        )
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda job: check(*job), jobs))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
