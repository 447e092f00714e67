import pytest
from clusters import Slurm, SlurmSite, Yarn


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Each sandbox has fixed ports, so its tests keep to one process."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("site" if "site" in item.fixturenames else "plain"))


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


@pytest.fixture(scope="session")
def site_cluster():
    yield from running(SlurmSite)


@pytest.fixture
def site(site_cluster):
    yield site_cluster
    site_cluster.cancel_all()


@pytest.fixture
def yarn(yarn_cluster):
    yield yarn_cluster
    yarn_cluster.cancel_all()


@pytest.fixture(params=["slurm", "yarn"])
def cluster(request):
    return request.getfixturevalue(request.param)
