import os
import signal
from pathlib import Path

import numpy as np
import pytest

# Without it, one of scikit-learn's checks skips. SciPy reads it when it is first imported.
os.environ["SCIPY_ARRAY_API"] = "1"


@pytest.fixture
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture
def series():
    """Smooth cyclic series, the last ten of which repeat the first ten."""
    rng = np.random.default_rng(1)
    spectra = (rng.normal(size=(800, 9)) + 1j * rng.normal(size=(800, 9))) / np.arange(1, 10)
    rows = np.fft.irfft(spectra, 64).astype(np.float32)
    rows[-10:] = rows[:10]
    return rows


@pytest.fixture(autouse=True, scope="session")
def ctrl_c_is_heard():
    """A shell's background job inherits an ignored SIGINT, and Python then leaves it ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
