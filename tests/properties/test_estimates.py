import numpy as np
import pytest

from models.batches import probe_first
from models.comparison.assessor import Assessor
from models.descriptors.tallies import Estimate
from models.estimates import Response, estimate, values_of
from models.fractions import meet_fractions
from models.properties.solving import solve
from models.reconstruction.method import SampleRequest
from models.references import References
from models.requests import Conduction, Physics
from models.studies import Step, representative_sides
from tests.support.micrographs import blobs, labelled

PHYSICS = Physics(Conduction([1, 10]))


def test_intervals_over_matched_samples_hold_the_whole_materials_value():
    """The samples are other pieces with the reference's fractions, as a faultless method would draw."""
    whole = blobs((768, 768), size=2)
    truth = values_of(solve(labelled(whole), PHYSICS).solutions)["conductivity"]
    pieces = whole.reshape(8, 96, 8, 96).swapaxes(1, 2).reshape(64, 96, 96)
    found = []
    for reference, drawn in zip(map(labelled, pieces[:40]), pieces[::-1].copy(), strict=False):
        meet_fractions(drawn, reference.fractions, None, False, np.random.default_rng(0))
        solved, request = solve(labelled(drawn), PHYSICS).solutions, SampleRequest(drawn.shape, 0)
        assessor = Assessor(References((reference,)))
        responses = probe_first(assessor, labelled(drawn), solved, request, PHYSICS, 1, checked=True)
        found.append(estimate([values_of(solved)], responses)["conductivity"])

    error = np.sqrt(np.mean([(each.value - truth) ** 2 for each in found]))
    assert np.mean([each.low <= truth <= each.high for each in found]) >= 0.9
    assert np.median([(each.high - each.low) / 2 for each in found]) <= 3 * error


def test_an_interval_reaches_a_solved_reference_and_turns_over_for_tortuosity():
    responses = {"conductivity": Response(np.log(2), np.log(1.25), 2.5)}
    found = estimate([{"conductivity": 2.0, "tortuosity": 4.0}], responses, {"conductivity": 4.0})
    assert found == {"conductivity": Estimate(2, 1, 5), "tortuosity": Estimate(4, 3.2, 8)}


def test_samples_that_do_not_percolate_leave_room_for_a_material_that_does():
    found = estimate([{"conductivity": 0.0}], {"conductivity": Response(0, 50, 0.01)})["conductivity"]
    assert found.low == 0 < 0.01 <= found.high


@pytest.mark.parametrize(("bias", "side"), [(0, 78), (3, 138)])
def test_the_representative_size_follows_from_scatter_and_bias(bias, side):
    rng = np.random.default_rng(0)
    steps = [
        Step(
            (n, n),
            1,
            [],
            [{"conductivity": each} for each in rng.normal(1 + bias / n, 2 / n, 400)],
            {"conductivity": None},
        )
        for n in (32, 64, 256)
    ]
    assert representative_sides(steps, 0.05)["conductivity"] == pytest.approx(side, rel=0.1)
