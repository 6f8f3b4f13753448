import pytest


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder."""
    monkeypatch.chdir(tmp_path)


def pytest_configure(config):
    config.addinivalue_line("markers", "alone: many ranks take many steps, and every step waits "
                                       "for each of them to get a core, so nothing else should run")
    # Tests ask for those that they expect. xdist could not pass on the rest, as its first process
    # does not import the package.
    config.addinivalue_line("filterwarnings", "ignore::UserWarning")


def pytest_make_parametrize_id(val, argname):
    """A file's bytes stay out of a test's name. They can hold the time, as gzip's do, and xdist
    needs every worker to arrive at the same names."""
    return argname if isinstance(val, bytes) else None
