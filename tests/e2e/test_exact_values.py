"""A script gets exactly the value that the record shows."""

import pytest

ARGPARSE = """
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--sizes", nargs="+", type=float)
print(f"loss={sum(parser.parse_args().sizes)!r}")
"""


def commands_of(project):
    return [sample["command"][1:] for sample in project.json("check", "--samples", 20)["samples"]]


def test_an_integer_and_its_float_are_two_options(project):
    project.define(parameters={"x": [1, 0.5, 1.0]})
    assert commands_of(project) == [["1"], ["0.5"], ["1.0"]]


def test_an_option_that_is_mended_to_a_float_runs(project):
    project.define("[[ $1 = *.* ]] && echo loss=$1", parameters={"x": [0, 0.1]}).run()
    project.edit(parameters={"x": [0.0, 0.1]}).run()
    assert project.column("state") == ["failed", "completed", "completed"]
    assert project.json("best")["id"] == 2


@pytest.mark.parametrize("route", ["--sizes {sizes}", "--sizes={sizes}", "{args}"])
def test_lists_and_small_negative_numbers_reach_argparse(project, route):
    project.write("train.py", ARGPARSE)
    parameters = {"sizes": [[8, 4], [-1e-05, 0], -1e-07]}
    project.define(command=f"python3 train.py {route}", parameters=parameters, lists="words").run()
    assert project.column("value") == [12, -1e-05, -1e-07]


def test_a_null_reaches_hydra(project):
    project.define(command="echo {overrides}", parameters={"clip": [None, 1.0]})
    assert commands_of(project) == [["clip=null"], ["clip=1.0"]]


def test_a_number_with_underscores_is_not_silently_text(project):
    project.write(
        "study.yaml", "command: echo {n}\nparameters: {n: [1_000, '2_0']}\nobjective: {minimize: m}"
    )
    [warning] = project.json("check")["warnings"]
    assert "For a number write 1000" in warning


def test_stepped_decimals_are_exact_in_constraints_and_formulas(project):
    tenths = {"float": [0.1, 0.2], "step": 0.1}
    parameters = {"a": tenths, "b": tenths, "c": {"expr": "(a + b) * 3"}}
    project.define(command="echo {a} {b} {c}", parameters=parameters, constraints=["a + b == 0.3"])
    assert commands_of(project) == [["0.1", "0.2", "0.9"], ["0.2", "0.1", "0.9"]]
