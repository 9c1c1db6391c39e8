import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic_core import to_json

from models.comparison.assessor import assess
from models.errors import InputError
from models.labels import IGNORED
from models.material import Material
from models.properties.solving import solve
from models.references import References
from models.reports.figures import render
from models.reports.metrics_table import metrics_table
from models.reports.report import arrange, draw_report
from models.requests import Conduction, Elasticity, Flow, Invasion, Physics, TripleLines
from tests.support.micrographs import blobs, labelled


@st.composite
def odd_labels(draw, phase_count):
    """Thin and small shapes that are blank, speckled, striped or noise."""
    shape = draw(st.lists(st.integers(1, 9), max_size=1)) + [draw(st.integers(8, 40)) for _ in range(2)]
    rng = np.random.default_rng(draw(st.integers(0, 9)))
    labels = rng.integers(phase_count, size=shape) * (rng.random(shape) < draw(st.sampled_from([0, 0.01, 1])))
    return np.ascontiguousarray(
        np.broadcast_to(labels[..., :1], shape) if draw(st.booleans()) else labels, np.uint8
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=10)
@given(st.data(), st.sampled_from([2, 3, 8]), st.sampled_from([0, 0.3, 0.97]), st.sampled_from([None, 2, 60]))
def test_odd_images_give_finite_metrics_a_table_and_a_report(data, phase_count, masked, max_lag):
    reference, sample = (data.draw(odd_labels(phase_count)) for _ in range(2))
    reference.flat[: int(masked * reference.size)] = IGNORED
    reference.flat[-2:] = 0, 1
    spacing = data.draw(st.sampled_from([None, 2e-10, 3e-8]))
    scale = {"pixel_size_m": 1e-9, "slice_spacing_m": spacing}
    reference, sample = (labelled(labels, phase_count, **scale) for labels in (reference, sample))
    elasticity = Elasticity(range(phase_count), [0.3] * phase_count)
    physics = Physics(Conduction(range(phase_count)), elasticity, Flow(), Invasion(), TripleLines())
    solved = [solve(each, physics) for each in (reference, sample)]
    metrics = assess(
        References((reference,)), sample, solved=[each.solutions for each in solved], max_lag=max_lag
    )
    assert b"NaN" not in to_json(metrics)
    assert sum(metrics.measures["phase_fraction"].samples) == pytest.approx(1)
    assert len(metrics_table(metrics).splitlines()) == 2
    assert render(draw_report(metrics, arrange([reference], {"Image": sample}), solved[1].fields)).startswith(
        b"\x89PNG"
    )


def test_a_mask_of_0_and_255_is_refused_as_labels_and_measured_as_an_image():
    mask = blobs() * np.uint8(255)
    with pytest.raises(InputError, match="from_image"):
        Material(mask, np.array([0, 255]))
    metrics = assess(References((Material.from_image(mask),)))
    assert metrics.measures["phase_fraction"].reference[1] == pytest.approx(blobs().mean())


def test_the_doubt_of_a_segmentation_widens_the_error_of_a_fraction():
    plain, doubted = (
        assess(References((labelled(blobs(), fraction_doubt=doubt),))).reference.representativeness
        for doubt in ((), (0.098, 0.098))
    )
    assert doubted.fraction_standard_errors == pytest.approx(
        np.hypot(plain.fraction_standard_errors, 0.05), rel=1e-3
    )
