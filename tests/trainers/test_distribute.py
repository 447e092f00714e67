"""Two ranks end with the weights that one process gets from the same batches."""

import json
import subprocess
import sys

import pytest
from harness import BUILD, ROOT

TRAIN = """
import json, os, torch
import assay

def main(x):
    torch.manual_seed(0)
    inputs = torch.randn(32, 3, dtype=torch.float64)
    data = torch.utils.data.TensorDataset(torch.arange(32), inputs, inputs.sum(1, keepdim=True))
    model = plain = torch.nn.Linear(3, 1, dtype=torch.float64)
    loader = torch.utils.data.DataLoader(data, batch_size=4, shuffle=True)
    optimizer = torch.optim.SGD(model.parameters(), lr=x)
    model, loader = assay.distribute(model, loader)
    seen = []
    batches = [data[rows] for rows in json.loads(os.environ.get("REPLAY", "[]"))]
    for rows, inputs, targets in batches or (batch for _ in range(2) for batch in loader):
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(model(inputs), targets).backward()
        optimizer.step()
        seen.append(rows.tolist())
    result = {"seen": seen, "weights": plain.weight.tolist()[0], "is_plain": model is plain}
    with open(f"{os.environ['TEST_FOLDER']}/{x}-{os.environ.get('RANK', 'alone')}", "w") as file:
        json.dump(result, file)
    return x
"""


def test_two_ranks_train_as_one_process_would(project):
    project.env |= {"GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": str(BUILD / "share/assay/python")}
    keys = {"parameters": {"x": [0.1, 0.05]}, "resources": {"ranks": 2}, "python": sys.executable}
    project.define_function(TRAIN, **keys).run()
    for x in 0.1, 0.05:
        one, two = (json.loads((project.folder / f"{x}-{rank}").read_text()) for rank in (0, 1))
        batches = [own + other for own, other in zip(one["seen"], two["seen"], strict=True)]
        epochs = [[row for batch in half for row in batch] for half in (batches[:4], batches[4:])]
        assert epochs[0] != epochs[1] and sorted(epochs[0]) == sorted(epochs[1]) == list(range(32))
        subprocess.run(
            [sys.executable, "-c", f"import train; train.main({x})"],
            cwd=project.folder,
            env=project.env | {"REPLAY": json.dumps(batches)},
            check=True,
        )
        alone = json.loads((project.folder / f"{x}-alone").read_text())
        assert alone["is_plain"] and not one["is_plain"]
        assert one["weights"] == two["weights"] == pytest.approx(alone["weights"], abs=1e-12)


def test_the_recipe_for_accelerate(project):
    example = ROOT / "examples/accelerate"
    study, script = ((example / name).read_text() for name in ("study.yaml", "train.py"))
    project.write("train.py", script + "assert accelerator.num_processes == 2\n")
    project.write(
        "study.yaml", study.replace("python3 ", sys.executable + " ").replace(", gpus: 1", "")
    )
    project.env["GLOO_SOCKET_IFNAME"] = "lo"
    project.run("--trials", 1)
    assert project.column("state") == ["completed"] and project.column("steps") == [3]
