"""The models from which a fit sets out: a coarse net over each family."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from models.reconstruction.multiscale.shapes.bodies import Bodies
from models.reconstruction.multiscale.shapes.cells import Cells
from models.reconstruction.multiscale.shapes.forms import Form
from models.reconstruction.multiscale.shapes.model import Model
from models.reconstruction.multiscale.shapes.packing import JAMMED
from models.reconstruction.multiscale.shapes.waves import Waves

# Form, aspect and spread. Plates and fibres are tried only for a phase that leaves room to see them.
_COMPACT: list[tuple[Form, float, float]] = [
    ("ellipsoid", 1, 0.03),
    ("ellipsoid", 1, 0.35),
    ("polyhedron", 1, 0.25),
    ("box", 1, 0.05),
]
_OVAL: list[tuple[Form, float, float]] = [("ellipsoid", 0.45, 0.15), ("ellipsoid", 2.2, 0.15)]
_SLENDER: list[tuple[Form, float, float]] = [
    ("ellipsoid", 1 / 6, 0.1),
    ("ellipsoid", 6, 0.1),
    ("cylinder", 1 / 16, 0.05),
    ("cylinder", 1 / 6, 0.05),
    ("cylinder", 3, 0.05),
    ("capsule", 2.5, 0.05),
    ("cylinder", 18, 0.05),
    ("box", 1 / 5, 0.1),
    ("box", 5, 0.1),
]
_MOST_DISCS = 0.75  # beyond this fraction, discs are hardly seen as such
_MOST_SHELLS = 0.5  # and hollow bodies would leave no room outside
_ALIGNED = 6.0  # the texture with which flattened or drawn-out grains start


def first_guesses(fraction: float, crossings: float, flattening: float, flat: bool) -> list[Model]:
    """For a section in which phase 1 has `fraction`, and a line meets `crossings` interfaces a pixel.

    `flattening` is how much shorter chords are along the models' axis than across it. `flat` admits
    models that explain the section only, and make no volume.
    """
    guesses: list[Model] = []
    for phase, share in enumerate((1 - fraction, fraction)):
        chord = 2 * share / crossings
        free_size = -2 * (1 - share) * np.log1p(-share) / crossings
        if share < 0.93:
            plain = Bodies(phase=phase, fraction=share, size=free_size, form="ellipsoid")
            guesses += [_textured(body, flattening) for body in _bodies(plain, flat)]
        common: dict[str, Any] = {"phase": phase, "fraction": share, "texture": flattening}
        if share < 0.45:
            guesses += [
                Cells(**common, size=0.75 * chord, spread=0.05, taper=0.5),
                Cells(**common, size=0.75 * chord, crowding=0.03, taper=0.8),
                Cells(**common, size=0.75 * chord, spread=0.35, crowding=0.55),
                Cells(**common, size=1.5 * chord, spread=0.05, struts=0.9, taper=0.5),
                Waves(**common, size=2.5 * chord, order=8, sheets=True),
            ]
        if share <= 0.5:
            guesses += [Waves(**common, size=0.7 * chord, order=order) for order in (0.5, 15)]
            guesses += [Waves(**common, size=1.3 * chord, order=0.5, roughness=0.35)]
            guesses += [Cells(**common, size=chord, spread=0.1, crowding=0.15, filled=True)]
            guesses += [Cells(**common, size=1.3 * chord, crowding=0.1, lamellae=count) for count in (3, 8)]
    return guesses


def _bodies(plain: Bodies, flat: bool) -> Iterator[Bodies]:
    sparse = plain.fraction < 0.6
    for form, aspect, spread in _COMPACT + (_OVAL + _SLENDER if plain.fraction < 0.7 else []):
        yield replace(plain, form=form, aspect=aspect, spread=spread)
    if sparse:
        yield replace(plain, form="capsule", aspect=25, bend=0.08)
        yield replace(plain, form="beads", aspect=10, bend=0.15)
        yield replace(plain, spread=0.05, clump=15, clump_width=2, size=0.85 * plain.size)
        blend = replace(plain, spread=0.05, fines=0.45, size=1.6 * plain.size)
        yield replace(blend, form="capsule", fine_aspect=14)
        yield replace(blend, fine_aspect=1 / 6, fineness=1.5)
    yield replace(plain, spread=0.05, fines=0.35, size=1.6 * plain.size)
    crowding = min(1.3 * plain.fraction + 0.03, JAMMED + 0.03)
    if plain.fraction < _MOST_SHELLS:
        shells = replace(plain, spread=0.08, hollow=0.7, size=2.5 * plain.size)
        yield replace(shells, form="capsule", aspect=14)
        yield from (shells, replace(shells, crowding=min(2 * plain.fraction, JAMMED)))
    yield replace(plain, spread=0.05, fines=0.35, size=1.6 * plain.size, crowding=crowding)
    sintered = replace(plain, spread=0.15, necks=0.3)
    packed = [replace(sintered, crowding=share * crowding) for share in (0.6, 1)] + [
        replace(plain, form=form, aspect=aspect, spread=spread, crowding=crowding)
        for form, aspect, spread in _COMPACT + _OVAL
    ]
    yield from (sintered, *packed)
    if flat and plain.fraction < _MOST_DISCS:
        yield from (
            replace(body, upright=True) for body in packed if body.form == "ellipsoid" and body.aspect == 1
        )


def _textured(body: Bodies, flattening: float) -> Bodies:
    if flattening == 1:
        return body
    aspect = body.fine_aspect or body.aspect  # a blend's spheres stay round
    if aspect == 1:
        return replace(body, aspect=1 / flattening, texture=_ALIGNED)
    return replace(body, texture=flattening ** (1.4 if aspect < 1 else -1.4))
