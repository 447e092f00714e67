"""Drives `assay ask-tell` as another program would."""

import json
import select
import subprocess
from collections import deque

from harness import ASSAY, PATIENCE


class Conversation:
    def __init__(self, project, *words, **keys):
        usual = {"parameters": {"x": {"float": [0, 1]}}, "objective": {"minimize": "loss"}}
        project.edit(**(usual | {"seed": 1} | keys))
        self.process = subprocess.Popen(
            [ASSAY, "ask-tell", "study.yaml", *words],
            cwd=project.folder,
            env=project.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        project.children.append(self.process)

    def send(self, line):
        print(line, file=self.process.stdin, flush=True)
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "no reply came"
        return json.loads(self.process.stdout.readline())

    def ask(self):
        return self.send('{"op": "ask"}')

    def report(self, trial, step, value):
        request = {"op": "report", "trial": trial, "step": step, "value": value}
        return self.send(json.dumps(request))["decision"]

    def tell(self, trial, value):
        assert self.send(json.dumps({"op": "tell", "trial": trial, "value": value})) == {"ok": True}

    def end(self):
        assert self.process.communicate() == ("", None) and self.process.returncode == 0

    def train(self, curve, steps, workers=1):
        """Each trial's first answer to `ask`, with the step that it `reached`."""
        trials, running = {}, deque()
        while True:
            while len(running) < workers and "trial" in (asked := self.ask()):
                running.append(
                    trials.setdefault(asked["trial"], asked | {"reached": asked.get("step", 0)})
                )
            if not running:
                assert asked == {"done": True}
                self.end()
                return list(trials.values())
            trial = running.popleft()
            trial["reached"] += 1
            value = curve(trial["params"], trial["reached"])
            if trial["reached"] == steps:
                self.tell(trial["trial"], value)
            elif self.report(trial["trial"], trial["reached"], value) == "continue":
                running.append(trial)
