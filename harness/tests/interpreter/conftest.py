import pytest

from probes.runner import link, objects


@pytest.fixture(scope="session")
def runner(tmp_path_factory):
    return link(objects().values(), tmp_path_factory.mktemp("runner") / "runner")
