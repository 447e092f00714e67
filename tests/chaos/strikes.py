"""Kills or freezes one of a project's processes at random."""

import contextlib
import os
import signal
import threading

from harness import ASSAY, EXECUTOR, read

ROLES = ("driver", "driver", "executor", "executor", "guardian", "trial")


def role_of(pid):
    command = read(f"/proc/{pid}/cmdline")
    roles = {f"{ASSAY}\0run": "driver", str(EXECUTOR): "executor", "assay-guardian": "guardian"}
    role = next((role for start, role in roles.items() if command.startswith(start)), None)
    return role or ("trial" if "trial.sh" in command else None)


def strike(project, chance, tally, roles=ROLES, spared=()):
    """Those that are `spared` are only ever frozen."""
    role = chance.choice(roles)
    victims = [pid for pid in project.processes() if role_of(pid) == role]
    if not victims:
        return
    victim = chance.choice(victims)
    number = signal.SIGSTOP if victim in spared else chance.choice([signal.SIGKILL, signal.SIGSTOP])
    tally[f"{number.name} {role}"] += 1
    with contextlib.suppress(ProcessLookupError):
        handle = os.pidfd_open(victim)  # The pid may be another's by the time that it is thawed.
        signal.pidfd_send_signal(handle, number)
        threading.Timer(chance.uniform(0.1, 2), thaw, [handle]).start()


def thaw(handle):
    with contextlib.suppress(ProcessLookupError):
        signal.pidfd_send_signal(handle, signal.SIGCONT)
    os.close(handle)
