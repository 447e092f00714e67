"""Saves a framework's own record of a run, for the test to compare Assay's curves with."""

import json
import os


def save(curves):
    if folder := os.environ.get("ASSAY_TRIAL_DIR"):
        with open(f"{folder}/record.json", "w") as file:
            json.dump(curves, file)
