"""tidy.py BUILD_DIR CACHE_DIR

Runs clang-tidy on every source file that has changed, in itself or in a header, since it passed.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = "clang-tidy-19"


@cache
def with_headers(file: Path) -> frozenset[Path]:
    names = re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE)
    if "<assay/assay.hpp>" in file.read_text():
        names.append("executor/clients/cpp/assay/assay.hpp")
    return frozenset({file}).union(*(with_headers(ROOT / name) for name in names))


def check(file: Path, command: list[str], passed: Path) -> bool:
    inputs = [ROOT / ".clang-tidy", *sorted(with_headers(file))]
    mark = passed / hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()
    if mark.exists():
        return True
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        mark.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main(build: Path, passed: Path) -> int:
    passed.mkdir(parents=True, exist_ok=True)
    tidy = [TIDY, "--quiet", "--extra-arg=-Wno-unknown-warning-option"]
    built = json.loads((build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): [*tidy, "-p", str(build), entry["file"]] for entry in built}
    for file in ROOT.glob("tests/fuzz/*.cpp"):  # These belong to another build.
        commands[file] = [*tidy, str(file), "--", "-std=c++20", f"-I{ROOT}"]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda file: check(file, commands[file], passed), commands))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
