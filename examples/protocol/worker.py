"""A warm worker that speaks docs/reference/protocol.md with no client library."""

import json
import os
import socket
import sys

link = socket.socket(socket.AF_UNIX)
link.connect("\0" + os.environ["ASSAY_SOCKET"][1:])
answers = map(json.loads, link.makefile(encoding="utf-8"))


def send(**message: object) -> None:
    link.sendall(json.dumps(message).encode() + b"\n")


send(op="serve", protocol=1)
for message in answers:
    if message["op"] == "exit":
        break
    if message["op"] == "trial":
        for step in range(1, 11):
            loss = message["params"]["x"] / step
            send(op="report", wait=True, metrics={"step": step, "loss": loss})
            if next(answers)["op"] == "stop":
                send(op="stopping")
                break
        sys.stdout.flush()
        send(op="done")
