"""`assay.run` and `assay.load`, from a script and from a notebook."""

import json
import signal
import subprocess
import sys
import textwrap

import pytest
from harness import BUILD, PATIENCE, PYTHON_PRELUDE, kill, send
from jupyter_client.manager import start_new_kernel

GRID = 'parameters=dict(x=[1, 2, 3]), minimize="loss", search="grid", name="study"'
HOLDING = "def train(x):\n note(x)\n if x == 2: hold('go')\n return x\n"


@pytest.fixture(autouse=True)
def importable(project):
    project.env["PYTHONPATH"] = str(BUILD / "share/assay/python")


def start(project, code):
    script = project.write("scripts/tune.py", PYTHON_PRELUDE + textwrap.dedent(code))
    return project.spawn(sys.executable, script)


def output_of(project, code, status=0):
    script = start(project, code)
    project.finish(script, status)
    return script.output()


def test_a_closure_is_tuned_and_the_study_has_its_results(project):
    project.write("scripts/helper.py", "def twice(x): return 2 * x")
    output = output_of(
        project,
        """
        import datetime, json, numpy, helper
        def make(offset):
            def train(x, state):
                for step in (1, 2):
                    assay.report(step=step, loss=helper.twice(x) / step + offset, x=float("nan"))
            return train
        study = assay.run(make(10), {"x": numpy.arange(1, 3), "state": "1e-5"}, minimize="loss",
                          search="grid", timeout=datetime.timedelta(minutes=5), parallel=2)
        again = assay.load("runs/train")
        table = again.to_pandas()
        print(json.dumps([again.state, study.best.params, study.best["value"], again.best.id,
                          [t.value for t in again.trials], again.metrics(1)["loss"],
                          list(again.metrics()), [c for c in table if c != "peak_memory"],
                          table["x"].tolist()]))
        """,
    )
    assert "[2/2] trial" in output
    columns = (
        "id state value steps attempts variant reason dir x params.state loss metrics.x seconds"
    )
    assert json.loads(output.splitlines()[-1]) == [
        *("finished", {"x": 1, "state": "1e-5"}, 11, 0, [11, 12], [[1, 14], [2, 12]], [0, 1]),
        *(columns.split(), [1, 2]),
    ]


def test_the_same_call_resumes_and_an_edited_function_needs_consent(project):
    code = (
        "SHIFT = {}\ndef train(x):\n note(x)\n return x + SHIFT\nassay.run(train, " + GRID + ", {})"
    )
    output_of(project, code.format(0, "trials=1"))
    output_of(project, "# A comment moves its lines.\n" + code.format(0, "trials=2"))
    assert project.ledger() == ["1", "2"]
    refusal = output_of(project, code.format(1, ""), status=1).partition("StudyError")[2]
    assert "the function was edited" in refusal and "accept_changes=True" in refusal
    output_of(project, code.format(1, "accept_changes=True"))
    trials = json.loads(project.assay("trials", "runs/study", "--json").stdout)
    assert [trial["value"] for trial in trials] == [1, 2, 4]


@pytest.mark.parametrize(
    "data",
    [
        "numpy.arange(5000.0) + {}",
        "pandas.DataFrame(dict(a=[1, 2], b=['x', '{}']))",
        "scipy.sparse.eye(3) * (1 + {})",
        "types.SimpleNamespace(rows=numpy.full(3, {}), names=set('abc'))",
    ],
)
def test_changed_data_needs_consent_and_the_same_data_does_not(project, data):
    code = f"import numpy, pandas, scipy.sparse, types\nDATA = {data}\n"
    code += f"def train(x):\n DATA\n return x\nassay.run(train, {GRID}, trials=1)"
    output_of(project, code.format(0))
    output_of(project, code.format(0))
    assert "or its data" in output_of(project, code.format(1), status=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            f"assay.run(abs, {GRID}, trails=3)",
            "`trails`: unknown key 'trails'. Did you mean 'trials'?",
        ),
        (f"assay.run(lambda x: 1 / 0, {GRID})", "Trial 0: ZeroDivisionError"),
        ("assay.run(abs, {'x': (0.1, 1)}, minimize='a')", 'Write {"float": [0.1, 1]} or [0.1, 1]'),
        ("assay.run(abs, {'x': [abs, min]}, minimize='a')", "Pass a name for it"),
        ("assay.run(abs, {'x': [1]})", "say what to optimize"),
        (f"g = (n for n in [1]); assay.run(lambda x: g, {GRID})", "cannot be sent to the workers"),
        ("assay.load('nowhere')", "nowhere"),
    ],
)
def test_mistakes_raise_an_error_that_names_them(project, call, message):
    assert message in output_of(project, call, status=1).rpartition("StudyError: ")[2]


def test_a_command_takes_the_same_keys(project):
    output = output_of(
        project, f"print(assay.run(command='echo loss={{x}}', progress=False, {GRID}).best)"
    )
    assert output == "Trial(id=0, state='completed', params={'x': 1}, value=1.0)\n"


def test_without_cloudpickle_a_guarded_script_still_runs(project):
    code = (
        "sys.modules['cloudpickle'] = None\ndef train(x): return x\n{}assay.run(train, "
        + GRID
        + ")"
    )
    assert "under `if __name__" in output_of(project, code.format(""), status=1)
    guarded = code.format("if __name__ == '__main__': ").replace('"study"', '"guarded"')
    assert "[3/3] trial 2 completed" in output_of(project, guarded)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_study_ends_with_its_script_and_resumes(project, number):
    code = f"{HOLDING}import signal; signal.signal(2, signal.default_int_handler)\n"
    code += f"assay.run(train, {GRID}); note('went on')"
    script = start(project, code)
    project.await_ledger(2)
    send(script.pid, number)
    project.finish(script, -number)
    project.assert_nothing_left()
    project.release("go")
    output_of(project, code)
    assert project.ledger() == ["1", "2", "2", "3", "went on"]


def test_in_a_notebook_progress_is_redrawn_and_an_interrupt_returns_the_study(project):
    project.env |= {"IPYTHONDIR": str(project.folder), "JUPYTER_RUNTIME_DIR": str(project.folder)}
    manager, client = start_new_kernel(PATIENCE, cwd=project.folder, env=project.env)
    messages = []

    def execute(code, hook=lambda: None):
        def on_output(message):
            messages.append((message["msg_type"], str(message["content"])))
            hook()

        reply = client.execute_interactive(code, timeout=PATIENCE, output_hook=on_output)
        assert reply["content"]["status"] == "ok", messages

    def interrupt_once_shown():
        if messages[-1][0] == "display_data":
            project.await_ledger(2)
            manager.interrupt_kernel()

    try:
        execute(PYTHON_PRELUDE + HOLDING)
        execute(f"study = assay.run(train, {GRID})", interrupt_once_shown)
        execute("assert (study.state, study.best.value) == ('interrupted', 1)")
        project.release("go")
        execute(HOLDING)
        execute(f"study = assay.run(train, {GRID}); assert len(study.to_pandas()) == 3")
    finally:
        client.stop_channels()
        kill(manager.provisioner.pid)
        manager.shutdown_kernel(now=True)
    assert any("display_data" in kind and "] 3/3" in text for kind, text in messages)
    assert project.ledger() == ["1", "2", "2", "3"]
    project.assert_nothing_left()


def test_import_needs_only_the_standard_library(project):
    code = "import assay, sys; print(assay.__version__, 'subprocess' in sys.modules)"
    output = subprocess.check_output([sys.executable, "-S", "-c", code], env=project.env, text=True)
    assert output == project.assay("--version").stdout.split()[1] + " False\n"
