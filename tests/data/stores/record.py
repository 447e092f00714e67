"""record.py ASSAY

Records a small study in the store format of that program, for tests/e2e/test_released_stores.py.
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

STUDY = """\
command: [sh, -c, "for step in 1 2 3; do echo step=$step loss={x} size={seed}; done; [ {x} != 4 ]"]
parameters:
  x: [1, 9, "nan", 4, 0]
  kind: {value: [a, 2]}
objective: {minimize: loss}
metrics: {names: [size]}
search: grid
repeats: [3, 5]
retest: {top: 2, repeats: 2}
seed: 7
trials: 4
"""

with tempfile.TemporaryDirectory() as folder:
    study = Path(folder, "study.yaml")
    study.write_text(STUDY)
    subprocess.run([sys.argv[1], "run", study], check=True, capture_output=True)
    listing = subprocess.check_output([sys.argv[1], "trials", study, "--json"], text=True)
    store = sqlite3.connect(Path(folder, "runs/study/study.db"))
    store.execute("UPDATE executors SET host = 'host', boot = 'boot', pid_space = 'pids'")
    marks = {
        name: store.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("application_id", "user_version")
    }
    lines = [*(f"PRAGMA {name} = {value};" for name, value in marks.items()), *store.iterdump()]

trials = json.loads(listing, object_hook=lambda part: {k: part[k] for k in part if k != "dir"})
dump = Path(__file__).with_name(f"{marks['user_version']}.sql")
dump.write_text("\n".join(lines).replace(folder, "/project") + "\n")
dump.with_suffix(".json").write_text("[\n" + ",\n".join(map(json.dumps, trials)) + "\n]\n")
