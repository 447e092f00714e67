"""The dashboard's server and the report's file, without a browser."""

import os
import signal

import pytest
from harness import BUILD, read, wait_for
from pages import Dashboard


@pytest.fixture
def dashboard(project):
    project.define("echo secret-$1; echo step=1 loss=$1; echo step=2 loss=$1; [ $1 != 3 ]").run()
    return Dashboard(project)


def test_the_routes_agree_with_the_commands(project, dashboard):
    assert project.json("status").items() <= dashboard.get("study").items()
    assert project.json("trials")[1].items() <= dashboard.get("trials/1").items()
    assert [row["values"] for row in dashboard.get("trials")["rows"]] == [[1], [2], []]
    curve = {"trial": 1, "of": 2, "points": [[1, 2], [2, 2]]}
    assert dashboard.get("curves?trials=1") == {"metric": "loss", "curves": [curve]}
    assert [span[5] for span in dashboard.get("timeline")["spans"]] == [
        "exited",
        "exited",
        "failed",
    ]
    assert dashboard.get("trials/0/log")["text"].startswith("secret-1")
    assert dashboard.request("/api/trials/9")[0] == 404
    assert dashboard.request("/api/trials/x")[0] == 400


def test_it_listens_on_loopback_and_says_how_to_get_there(project, dashboard):
    port = dashboard.facts["port"]
    assert f" 0100007F:{port:04X} 00000000:0000 0A " in read("/proc/net/tcp")
    assert f"ssh -N -L {port}:127.0.0.1:{port} " in dashboard.process.output()
    assert Dashboard(project).facts["token"] != dashboard.facts["token"]
    assert "--port" in project.command("dashboard", "--port", port, status=1).stderr
    dashboard.process.send_signal(signal.SIGINT)
    project.finish(dashboard.process, 130)


@pytest.mark.parametrize(
    "headers",
    [
        {"Authorization": ""},
        {"Authorization": "Bearer " + "0" * 32},
        {"Host": "other.example"},
        {"Host": "localhost.other.example:80"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_strangers_are_turned_away(project, dashboard, headers):
    for method, path in (("GET", "/"), ("GET", "/api/study"), ("POST", "/api/trials/2/retry")):
        assert dashboard.request(path, method, **headers)[0] == 403
    assert project.column("state")[2] == "failed"


def test_a_tunnel_may_have_another_port(dashboard):
    assert (
        dashboard.request("/api/study", Host="localhost:9", Origin="http://localhost:9")[0] == 200
    )


def test_nothing_outside_the_study_is_read(project, dashboard):
    outside = project.write("outside.txt", "private")
    for path in ("/../outside.txt", "/api/trials/../../../outside.txt", "/keys", "/" + "a" * 8000):
        assert dashboard.request(path)[0] == 404
    logs = [project.dir / f"trials/{trial}/output.log" for trial in (0, 1)]
    for log in logs:
        log.unlink()
    logs[0].symlink_to(outside)
    os.mkfifo(logs[1])
    assert dashboard.get("trials/0/log")["text"] == dashboard.get("trials/1/log")["text"] == ""
    assert '"private' not in project.command("report", "-o", "-").stdout


def test_a_retry_without_a_driver_waits_for_the_next(project, dashboard):
    assert dashboard.request("/api/trials/2/retry")[0] == 404
    assert dashboard.request("/api/trials/0/retry", "POST")[0] == 400
    assert "assay run" in dashboard.request("/api/trials/2/retry", "POST")[1]["message"]
    project.run()
    assert project.column("attempts") == [1, 1, 2]


def test_it_follows_a_study_on_a_network_file_system(project):
    project.env["LD_PRELOAD"] = str(BUILD / "tests/libnetwork_fs.so")
    project.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
    driver = project.define("hold all; echo loss=$1").start()
    dashboard = Dashboard(project)
    assert dashboard.get("study")["state"] == "running"
    project.release("all")
    project.finish(driver)
    wait_for(lambda: dashboard.get("study")["finished"] == 3)


def test_a_report_replaces_only_html_and_can_leave_logs_out(project, dashboard):
    assert project.command("report").stdout == "runs/study/report.html\n"
    assert "secret-1" in read(project.dir / "report.html")
    project.command("report", "--no-logs")
    assert "secret-1" not in read(project.dir / "report.html")
    assert "not an HTML file" in project.command("report", "-o", "study.yaml", status=2).stderr
    assert project.json("status")["finished"] == 3
