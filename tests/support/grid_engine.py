"""Debian's Grid Engine on a host of its own, since its daemons listen on every interface."""

import os
import re
import shutil
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from clusters import Cluster
from harness import read, wait_for
from namespaces import Host

DEBIAN = Path("/usr/share/gridengine")
PROGRAMS = Path("/usr/lib/gridengine")


def with_settings(text, **settings):
    for name, value in settings.items():
        text = re.sub(rf"(?m)^{name}\s.*$", f"{name} {value}", text.replace("\\\n", ""))
    return text


class GridEngine(Cluster):
    launcher = "batch"
    controller = "master"
    variables = ("SGE_ROOT", "SGE_CELL")

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="sge"))
        self.folder.chmod(0o755)
        self.env = os.environ | {"SGE_ROOT": str(self.folder), "SGE_CELL": "default"}
        self.usual_options = {"preset": "sge", "poll": "500ms"}
        self.host = Host("grid")
        self.host.call("ip", "address", "add", "10.8.0.1/32", "dev", "lo")
        hosts = self.write("hosts", "127.0.0.1 localhost\n10.8.0.1 grid\n")
        self.host.call("mount", "--bind", hosts, "/etc/hosts")
        self.make_cell()
        self.start_master()
        self.call("qconf", "-as", "grid")
        self.configure("-Msconf", self.call("qconf", "-ssconf"), schedule_interval="0:0:1")
        smp = read(DEBIAN / "util/resources/pe/smp")
        self.configure("-Ap", smp, slots=99)
        queue = {"qname": "all.q", "hostlist": "grid", "slots": 16, "pe_list": "smp"}
        limits = {"load_thresholds": "NONE", "notify": "0:0:3", "h_rt": "9:0:0"}
        self.configure("-Aq", self.call("qconf", "-sq"), **queue, **limits)
        self.start("sge_execd")
        wait_for(lambda: "lx-" in self.call("qhost"), "Grid Engine's node")

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)
        return self.folder / name

    def make_cell(self):
        for name in ("bin", "lib", "util", "utilbin"):
            (self.folder / name).symlink_to(f"/var/lib/gridengine/{name}")
        for name in ("db", "qmaster", "execd"):
            (self.folder / name).mkdir()
        spool = {
            "spooling_params": self.folder / "db",
            "qmaster_spool_dir": self.folder / "qmaster",
        }
        bootstrap = with_settings(read(DEBIAN / "default-bootstrap"), admin_user="none", **spool)
        self.write("default/common/bootstrap", bootstrap)
        self.write("default/common/act_qmaster", "grid\n")
        settings = with_settings(
            read(DEBIAN / "default-configuration"),
            execd_spool_dir=self.folder / "execd",
            min_uid=0,
            min_gid=0,
            mailer="/bin/true",
            load_report_time="0:0:2",
            login_shells="none",
        )
        self.call(PROGRAMS / "spoolinit", "berkeleydb", "libspoolb", self.folder / "db", "init")
        for words in (
            ("configuration", self.write("settings", settings)),
            ("complexes", DEBIAN / "util/resources/centry"),
            ("usersets", DEBIAN / "util/resources/usersets"),
            ("managers", "root"),
        ):
            self.call(PROGRAMS / "spooldefaults", *words)

    def configure(self, option, text, **settings):
        self.call("qconf", option, self.write("edited", with_settings(text, **settings)))

    def start(self, daemon):
        foreground = self.env | {"SGE_ND": "1"}
        return self.host.start(self.folder / f"{daemon}.log", PROGRAMS / daemon, env=foreground)

    def start_master(self):
        self.master = self.start("sge_qmaster")
        wait_for(lambda: self.host.succeeds("qconf", "-sm", env=self.env), "Grid Engine's master")

    def sandbox(self, verb):
        if verb == "master-start":
            self.start_master()
        else:
            self.master.kill()
            self.master.wait()

    def call(self, *words):
        return self.host.call(*words, env=self.env)

    def define(self, project, *script, **keys):
        project.prefix = self.host.prefix(project.folder)
        return super().define(project, *script, **keys)

    def listing(self):
        rows = ElementTree.fromstring(self.call("qstat", "-xml")).iter("job_list")
        return [[row.findtext(n) for n in ("JB_job_number", "JB_name", "state")] for row in rows]

    def jobs(self, project):
        return {job: state for job, name, state in self.listing() if name.startswith(project.tag())}

    def cancel(self, *jobs):
        self.call("qdel", *jobs)

    def cancel_all(self):
        self.host.succeeds("qdel", "-u", "root", env=self.env)
        wait_for(lambda: not self.listing(), "an empty queue")

    def close(self):
        self.host.close()
        shutil.rmtree(self.folder)
