import pytest
from clusters import Slurm, Yarn


def running(kind):
    cluster = kind()
    yield cluster
    cluster.close()


@pytest.fixture(scope="session")
def slurm_cluster():
    yield from running(Slurm)


@pytest.fixture(scope="session")
def yarn_cluster():
    yield from running(Yarn)


@pytest.fixture
def slurm(slurm_cluster):
    yield slurm_cluster
    slurm_cluster.cancel_all()


@pytest.fixture
def yarn(yarn_cluster):
    yield yarn_cluster
    yarn_cluster.cancel_all()


@pytest.fixture(params=["slurm", "yarn"])
def cluster(request):
    return request.getfixturevalue(request.param)
