"""Studies on sshfs, whose every mount numbers the files anew. It runs over a pipe, with no ssh."""

import shutil
import subprocess
from pathlib import Path

import pytest
from harness import kill

SERVER = Path("/usr/lib/openssh/sftp-server")


@pytest.fixture
def mount(project):
    """Mounts one and the same share under a name in the project."""
    share, points = project.folder / "share", []
    share.mkdir()
    tunnel = project.write("tunnel", f"#!/bin/sh\nexec {SERVER}\n")
    tunnel.chmod(0o755)

    def mount_at(name):
        point = project.folder / name
        point.mkdir()
        words = ["sshfs", "-o", f"ssh_command={tunnel},dir_cache=no", f"localhost:{share}", point]
        if not shutil.which("sshfs") or subprocess.run(words, cwd="/", check=False).returncode:
            pytest.skip("this needs sshfs and /dev/fuse")
        points.append(point)
        # Other lookups first, so that the study's folder gets another number in each mount.
        for number in range(len(points)):
            (point / f"{name}-{number}").mkdir()
        return point

    yield mount_at
    project.close()
    for point in points:
        subprocess.run(["fusermount3", "-uz", point], check=True)


HELD = "note $1; hold end; echo loss=$1"


def test_a_second_mount_sees_a_live_study_and_resumes_it_after_a_crash(project, mount):
    mount("runs")
    other = mount("other") / "study"
    driver = project.define(HELD, parallel=1, grace="1s").start()
    project.await_ledger(1)
    tag = project.tag()
    assert '"state": "running"' in project.assay("status", other, "--json").stdout
    kill(driver.pid)
    project.release("end")
    project.assay("run", other)
    assert project.column("value") == [1, 2, 3] and project.tag() == tag


def test_a_copy_on_the_same_mount_still_owns_nothing(project, mount):
    copy = mount("runs") / "copy"
    driver = project.define(HELD, parallel=1).start()
    project.await_ledger(1)
    kill(driver.pid)
    shutil.copytree(project.dir, copy)
    project.assay("clean", copy)
    project.release("end")
    project.run()
    assert project.ledger() == ["1", "2", "3"]
