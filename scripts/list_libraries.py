"""list_libraries.py CONDA_PREFIX FOLDER

Prints the package, version and licence of each bundled library, and then the licences' texts.
"""

import json
import sys
from pathlib import Path


def main(prefix: Path, folder: Path) -> None:
    bundled = {f"lib/{library.name}" for library in folder.iterdir()}
    records = (json.loads(file.read_text()) for file in sorted(prefix.glob("conda-meta/*.json")))
    packages = [record for record in records if bundled.intersection(record["files"])]
    print("The libraries in lib/assay are conda-forge's builds of these packages:\n")
    for package in packages:
        print(f"  {package['name']} {package['version']} ({package['license']})")
    for package in packages:
        licences = Path(package.get("link", {}).get("source", ""), "info/licenses")
        for file in sorted(filter(Path.is_file, licences.rglob("*"))):
            print(f"\n===== {package['name']}: {file.name} =====\n")
            print(file.read_text(errors="replace"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
