import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.service import running_service

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
FIRST_HALF = ("service", "releases", "properties", "surveys", "client")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make test` runs two halves of about equal length side by side. Each starts its own servers."""
    for item in items:
        first = item.path.parent.name in FIRST_HALF or item.path.name == "test_manual.py"
        item.add_marker(pytest.mark.xdist_group("first" if first else "second"))


@pytest.fixture(scope="session", autouse=True)
def _own_data_dir(tmp_path_factory):
    """Keep the embedded service away from the developer's own data."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("MESOFORGE_") and "_TEST_" not in name]:
            patch.delenv(name)
        patch.setenv("MESOFORGE_DATA_DIR", str(tmp_path_factory.mktemp("embedded")))
        yield


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """One real `mesoforge serve` on SQLite and a folder, shared by all tests that leave it as it is."""
    lazy = os.environ.get("MESOFORGE_TEST_WARM_UP") == "none"
    options = {"workers": 1, "warm_up": ()} if lazy else {}
    keras = tmp_path_factory.mktemp("keras")  # as a user of another backend has it
    (keras / "keras.json").write_text('{"backend": "torch", "image_data_format": "channels_first"}')
    with running_service(tmp_path_factory.mktemp("service") / "data", KERAS_HOME=keras, **options) as running:
        yield running


@pytest.fixture(scope="session")
def http(service):
    with service.client() as client:
        yield client


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the real micrographs in ../shared, which are not part of the repository")
    return folder
