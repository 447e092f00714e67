import contextlib
import tempfile

import pytest
from harness import ROOT, Project, read


@pytest.fixture
def new_project(tmp_path):
    made = []

    def make(name):
        project = Project(tmp_path / name)
        # An executor's stderr is not looked at, so sanitizers report to files.
        for tool in ("ASAN", "UBSAN", "TSAN"):
            project.env[f"{tool}_OPTIONS"] = f"log_path={tmp_path}/sanitizer"
        project.env["TSAN_OPTIONS"] += f" suppressions={ROOT}/tests/support/tsan.supp"
        made.append(project)
        return project

    yield make
    for project in made:
        project.close()
    assert "".join(map(read, tmp_path.glob("sanitizer.*"))) == ""


@pytest.fixture
def project(new_project):
    return new_project("project")


@pytest.fixture
def open_project():
    """A project that every user may write in."""
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Project(folder)) as project,
    ):
        project.folder.chmod(0o777)
        yield project
