from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from models.comparison.assessor import assess
from models.comparison.shapes import Mean
from models.cutting import split
from models.descriptors import morphology
from models.io.micrograph import Micrograph
from models.labels import IGNORED
from models.references import References
from models.segmentation.segment import segment
from tests.support.generating import generate, train
from tests.support.judging import load_labels
from tests.support.micrographs import blobs, labelled


def compared(reference, other, **options):
    return assess(References((labelled(reference, **options),)), labelled(other, **options))


def needles(centres, angles, length=26, side=320):
    picture = Image.new("L", (4 * side, 4 * side))
    for centre, half in zip(centres, length / 2 * np.exp(1j * angles), strict=True):
        ends = 4 * (centre + np.array([-half, half]))
        ImageDraw.Draw(picture).line([(end.real, end.imag) for end in ends], 255, 16)
    return (np.array(picture.reduce(4)) > 127).astype(np.uint8)


def scattered_needles(seed):
    rng = np.random.default_rng(seed)
    return needles(rng.uniform(0, 320, (130, 2)) @ [1, 1j], rng.uniform(0, np.pi, 130))


def bent(labels):
    shifts = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(2, *labels.shape)), (0, 4, 4))
    places = np.indices(labels.shape) + 1.3 * shifts / shifts.std()
    smooth = ndimage.gaussian_filter(labels.astype(float), 0.6)
    return (ndimage.map_coordinates(smooth, places, order=1) > 0.5).astype(np.uint8)


def test_needles_match_needles_and_worms_are_less_straight():
    assert compared(scattered_needles(0), scattered_needles(1)).verdict == "matches"
    found = compared(scattered_needles(0), bent(scattered_needles(1)))
    assert found.summary.startswith("The sample differs from the reference: edges are less straight")
    straightness = found.measures["edge_straightness"]
    assert straightness.samples[1] < straightness.reference[1]


def test_the_same_objects_in_another_arrangement_differ():
    rng, rows, columns = np.random.default_rng(0), *np.indices((20, 20))
    centres = (16 * (columns + 1j * rows) + 8 + 8j).ravel()
    in_colonies = np.kron(rng.uniform(0, np.pi, (5, 5)), np.ones((4, 4))).ravel()
    reference, mixed = (
        needles(centres, angles, 12) for angles in (in_colonies, rng.permutation(in_colonies))
    )
    found = compared(reference, mixed)
    assert found.measures["alignment"].difference == "neighbouring features are less aligned"
    assert (found.verdicts["alignment"], found.verdicts["object_elongation"]) == ("differs", "matches")


def test_a_difference_names_its_phase_as_the_user_does():
    found = compared(
        blobs((256, 256), size=2), blobs((256, 256), size=(1, 4)), names=("{iron}", "{0} flakes")
    )
    assert "objects of {0} flakes are more elongated" in found.differences


def test_ellipses_on_a_lattice_measure_what_they_are():
    rows, columns = np.indices((400, 400)) % 40 - 19.5
    found = morphology.Morphology([(np.hypot(rows / 8, columns / 16) < 1).astype(np.uint8)], 1, 40)
    expected = {
        morphology.object_elongation: 0.5,
        morphology.object_compactness: 1,
        morphology.object_size: np.log(np.pi * 8 * 16) / 2,
        morphology.object_size_spread: 0,
        morphology.object_spacing: 1,
    }
    assert [Mean.of(read(found)).value for read in expected] == pytest.approx([*expected.values()], abs=0.02)


def test_stripes_are_straight_and_aligned_and_match_other_stripes():
    stripes = (np.indices((200, 200))[1] % 12 < 5).astype(np.uint8)
    found = compared(stripes, np.roll(stripes, 3, axis=1))
    assert found.verdict == "matches"
    for name in ("alignment", "edge_straightness"):
        assert found.measures[name].samples == pytest.approx([1, 1], abs=1e-3)


def test_the_border_of_a_mask_is_no_edge():
    masked = blobs((320, 320), size=2.5)
    masked[np.hypot(*np.indices(masked.shape) % 160 - 80) < 40] = IGNORED
    found = compared(masked, blobs((320, 320), size=2.5, seed=1)).measures
    assert {each.verdict for each in found.values() if each.group in ("outlines", "arrangement")} == {
        "matches"
    }


def test_nine_in_ten_pieces_of_one_material_match():
    pieces = split(blobs((768, 1024), size=3, seed=5), (4, 8))
    verdicts = [compared(*pair).verdict for pair in zip(pieces[:20], pieces[12:], strict=True)]
    assert verdicts.count("matches") >= 18


def test_a_much_larger_piece_of_a_fine_material_has_the_same_outlines():
    found = compared(blobs((256, 256), size=1.3, seed=1), blobs((1024, 1024), size=1.3, seed=2))
    assert found.measures["outlines"].samples[1] < 0.56


def test_lamellae_that_zeroed_nets_broke_up_differ(shared):
    reference = load_labels(shared / "data/references/copolymer.png")
    trained = train(reference)
    assert compared(reference, generate(trained, reference.shape, 1)).verdict == "matches"
    nets = {
        view: {role: type(net)(*map(np.zeros_like, net)) for role, net in roles.items()}
        for view, roles in trained.learnt.nets.items()
    }
    # Kept pixels, even none, rule out a fitted model in the place of the nets.
    zeroed, known = replace(trained.learnt, nets=nets, plans={}), np.full_like(reference, IGNORED)
    broken = generate(replace(trained, learnt=zeroed), reference.shape, 1, known=known)
    assert compared(reference, broken).verdict == "differs"


def test_the_lost_rows_of_a_dendrites_arms_are_named(shared):
    grey = np.array(Image.open(shared / "data/dendrites/dendritic/7.1.jpg").convert("L"))[:400, :500]
    reference = segment(Micrograph(grey, "NPY"))[0].labels
    found = compared(reference, generate(train(reference), reference.shape, 1))
    assert "neighbouring features are less aligned" in found.summary
