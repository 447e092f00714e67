import pytest
from pages import Dashboard, browser, report_of, visit

__all__ = ["browser", "visit"]

TRAINING = """
import math, random
def main(lr, optimizer, momentum=0.5, decay=0):
    print("training with", optimizer)
    floor = 0.05 + (math.log10(lr) + 2.5) ** 2 / 4 + (optimizer == "sgd") * (1 - momentum) / 2
    for step in range(1, 31):
        loss = floor + math.exp(-step / 6) + random.Random(step * lr).gauss(0, 0.005)
        assay.report(step=step, loss=loss, accuracy=1 / (1 + loss))
"""
SPACE = {
    "lr": {"float": [1e-5, 1], "log": True},
    "optimizer": ["adam", "sgd"],
    "momentum": {"float": [0.5, 0.99], "when": 'optimizer == "sgd"'},
    "decay": [0, {"float": [1e-6, 1e-2], "log": True}],
}


@pytest.fixture(params=["dashboard", "report"])
def link_to(request):
    return report_of if request.param == "report" else lambda project: Dashboard(project).url


@pytest.fixture
def sweep(project):
    stopping = {"rule": "median", "interval": 0}
    keys = {"search": "random", "trials": 40, "seed": 1, "stopping": stopping}
    project.define_function(TRAINING, parameters=SPACE, **keys).run()
    return project
