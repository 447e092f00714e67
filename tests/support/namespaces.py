"""Hosts on this machine, each with a network, a name and mounts of its own. They need root."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

from harness import is_alive, kill, read, send, wait_for


class Host:
    def __init__(self, name):
        self.name = name
        script = f"hostname {name} && ip link set lo up && exec sleep infinity"
        self.holder = subprocess.Popen(
            ["setpriv", "--pdeathsig=KILL", "unshare", "-num", "sh", "-c", script], cwd="/"
        )
        wait_for(lambda: read(f"/proc/{self.holder.pid}/comm") == "sleep\n")
        self.network = os.readlink(f"/proc/{self.holder.pid}/ns/net")
        self.children = []

    def prefix(self, folder="/"):
        return ["nsenter", f"--target={self.holder.pid}", "-n", "-u", "-m", f"--wdns={folder}"]

    def call(self, *words, **options):
        command = [*self.prefix(), *map(str, words)]
        return subprocess.check_output(command, text=True, **options)

    def succeeds(self, *words, **options):
        command = [*self.prefix(), *map(str, words)]
        return subprocess.run(command, capture_output=True, check=False, **options).returncode == 0

    def start(self, log, *words, **options):
        with open(log, "a") as output:
            command = [*self.prefix(), "setpriv", "--pdeathsig=KILL", *map(str, words)]
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            self.children.append(subprocess.Popen(command, **streams, **options))
        return self.children[-1]

    def await_port(self, port):
        wait_for(lambda: self.call("ss", "-Hltn", f"sport = :{port}"), f"port {port} of {self.name}")

    def processes(self):
        """These are all that a test has started here, since nothing else is in this network."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.readlink(entry / "ns/net") == self.network:
                    found.append(int(entry.name))
        return [pid for pid in found if pid != self.holder.pid and is_alive(pid)]

    def power_off(self):
        while pids := self.processes():
            for pid in pids:
                send(pid, signal.SIGSTOP)  # None gets to react to the end of another.
            kill(*pids)
        while self.children:
            self.children.pop().wait()

    def close(self):
        self.power_off()
        self.holder.kill()
        self.holder.wait()
