import os
from pathlib import Path

import pytest
from data_mirror import serve_mirror

from program import ROOT


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    """Also lets the Python that a test starts import the built package."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "build/python"))


@pytest.fixture(scope="session")
def released_data():
    folder = Path(os.environ.get("COSMOBELT_DATA", ROOT / "build/released/data"))
    if not folder.is_dir() and "CI" not in os.environ:
        pytest.skip("needs the released data")
    return folder


@pytest.fixture
def data_mirror(released_data, monkeypatch):
    """Sends every download of `data fetch` to a server on this machine."""
    with serve_mirror(released_data) as server:
        monkeypatch.setenv("COSMOBELT_DATA_MIRROR", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.fixture
def packages(released_data, tmp_path):
    """Makes the working folder a packages path, with the marks by which Cobaya knows that data are installed."""
    for name in ("bao_data", "planck_2018_pliklite_native", "planck_supp_data_and_covmats"):
        folder = tmp_path / "data" / name
        folder.mkdir(parents=True)
        (folder / "version.dat").write_text("99")
        for file in (released_data / name).iterdir():
            if file.name != "version.dat":
                (folder / file.name).symlink_to(file)
    return tmp_path
