"""Hosts on this machine, each with a network, a name and mounts of its own. They need root."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

from harness import is_alive, kill, send, wait_for

DIES_WITH_PARENT = ["setpriv", "--pdeathsig=KILL"]


class Host:
    def __init__(self, name, has_own_pids=False):
        """With its own pids it sees no process of another host, and so cannot signal one."""
        self.name, self.children = name, []
        apart = ["--pid", "--kill-child", "--mount-proc"] if has_own_pids else []
        script = f"hostname {name} && ip link set lo up && echo && exec sleep infinity"
        command = [*DIES_WITH_PARENT, "unshare", "-num", *apart, "sh", "-c", script]
        self.holder = subprocess.Popen(command, cwd="/", stdout=subprocess.PIPE)
        with self.holder.stdout as output:
            assert output.readline(), "no namespace can be made here"
        self.network = os.readlink(f"/proc/{self.holder.pid}/ns/net")
        self.entry = [f"--pid=/proc/{self.holder.pid}/ns/pid_for_children"] if apart else []
        self.own = []
        self.own = self.processes()

    def prefix(self, folder="/"):
        enter = ["nsenter", f"--target={self.holder.pid}", "-n", "-u", "-m", *self.entry]
        return [*enter, f"--wdns={folder}", *DIES_WITH_PARENT]

    def call(self, *words, **options):
        command = [*self.prefix(), *map(str, words)]
        return subprocess.check_output(command, text=True, **options)

    def succeeds(self, *words, **options):
        command = [*self.prefix(), *map(str, words)]
        return subprocess.run(command, capture_output=True, check=False, **options).returncode == 0

    def start(self, log, *words, **options):
        with open(log, "a") as output:
            command = [*self.prefix(), *map(str, words)]
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            self.children.append(subprocess.Popen(command, **streams, **options))
        return self.children[-1]

    def await_port(self, port):
        wait_for(
            lambda: self.call("ss", "-Hltn", f"sport = :{port}"), f"port {port} of {self.name}"
        )

    def processes(self):
        """These are all that a test has started here, since nothing else is in this network."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.readlink(entry / "ns/net") == self.network:
                    found.append(int(entry.name))
        return [pid for pid in found if pid not in self.own and is_alive(pid)]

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
