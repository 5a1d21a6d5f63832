import os
from pathlib import Path

import pytest
from hypothesis import settings

# Tests give the same answers whatever GPU is present. Those for a GPU ask for it by name.
os.environ["GEMM_TUTORIAL_DEVICE"] = "sim:mi300x"
os.environ.setdefault("MPLBACKEND", "Agg")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Reference data that is kept beside the checkout and is not ours to ship."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs outside reference data in ../shared, which a clone does not have")
    return folder
