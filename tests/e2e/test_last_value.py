"""A run whose checkpoint is ahead of what the driver has recorded."""

import pytest
from harness import kill, read, wait_for

# It resumes after its saved step, and so has nothing left to print.
SCRIPT = """
[ -e "$ASSAY_CHECKPOINT_DIR/done" ] && exit
echo step=1 loss=9; hold second
echo step=2 loss=4; touch "$ASSAY_CHECKPOINT_DIR/done"; hold end"""


@pytest.fixture
def journal(project):
    """The driver has died after step 1, and the executor after step 2."""
    driver = project.define(SCRIPT, parameters={"x": [1]}).start()
    wait_for(lambda: project.column("steps") == [1])
    executor = project.executors()[0]["pid"]
    kill(driver.pid)
    project.release("second")
    path = project.dir / "trials/0/assay-points.log"
    wait_for(lambda: read(path).count("loss") == 2)
    wait_for((project.dir / "trials/0/checkpoints/done").exists)
    kill(executor)
    return path


def test_its_value_is_the_last_that_it_reported(project, journal):
    project.run()
    (trial,) = project.json("trials")
    assert (trial["state"], trial["value"], trial["steps"]) == ("completed", 4, 2)
    assert not journal.exists()


def test_a_value_that_cannot_be_known_is_in_doubt_until_it_is_retried(project, journal):
    journal.unlink()  # As a power cut may.
    for spool in project.dir.glob("executors/*.spool"):
        spool.unlink()
    assert "assay retry" in project.run().stderr
    assert "In doubt" in project.command("best").stdout
    project.release("end")
    project.command("retry", 0)
    assert project.column("value") == [4] and project.column("reason") == [None]
