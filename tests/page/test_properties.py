import re

from playwright.sync_api import expect

from tests.support.browser import JOB_MS, assert_fits, card, field, loaded, open_tab, press, unfold, visit
from tests.support.micrographs import blobs

MASK = blobs((64, 64), (0.8, 0.2), size=2)


def fill_per_phase(page, name, *values):
    for phase, value in enumerate(values):
        field(page.get_by_role("group", name=name).first, f"Phase {phase}").fill(value)


def test_from_a_micrograph_to_properties_and_a_deck(page, stored):
    visit(page, "images", stored(MASK)["id"])
    unfold(page, "More options")
    fill_per_phase(page, "Young's moduli", "10", "200")
    field(page, "Permeability").check()
    press(page, "Reconstruct")

    expect(card(page, "Properties")).to_contain_text(re.compile(r"Young's modulus.*\d \(\d"), timeout=JOB_MS)
    expect(card(page, "Stiffness")).to_contain_text("Upper bound")
    assert_fits(page)
    field(card(page, "Export sample-000.tif"), "Abaqus periodic deck").check()
    press(page, "Export")
    expect(page.get_by_role("button", name="sample-000.periodic.inp")).to_be_visible(timeout=JOB_MS)


def test_a_study_of_fractions_gives_a_table_and_a_plot(page, stored):
    visit(page, "images", stored(MASK)["id"])
    open_tab(page, "Study")
    field(page, "Vary").select_option("Phase fraction")
    field(page, "Fractions").fill("0.7")
    fill_per_phase(page, "Conductivities", "1", "0")
    press(page, "Study")
    expect(field(page, "Fractions")).to_have_accessible_description("Give two numbers or more.")
    field(page, "Fractions").fill("0.7, 0.9")
    field(page, "Samples of each").fill("2")
    press(page, "Study")

    expect(card(page, "Study").get_by_role("row")).to_have_count(3, timeout=JOB_MS)
    expect(card(page, "Study")).to_contain_text("70.0%, 30.0%")
    card(page, "Study").locator(".plate").scroll_into_view_if_needed()
    loaded(page.get_by_alt_text("The study's plot"))
    assert_fits(page)
