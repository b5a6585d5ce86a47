import numpy as np
import pytest

from tests.fitting.made_data import with_bins


@pytest.fixture(scope="module")
def normalised(toy_model):
    """The toy with its histograms normalised to their visible bins."""
    volumes = np.concatenate([one.binning.volumes for one in toy_model.bins.observables])
    return with_bins(toy_model, area=volumes)
