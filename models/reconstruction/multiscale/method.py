"""The multiscale method: learn from references, and draw samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from models.errors import InputError
from models.material import Material
from models.progress import Progress, no_progress, portion
from models.reconstruction.method import Sample, SampleRequest, sample_like
from models.reconstruction.multiscale.choosing import recipe_for
from models.reconstruction.multiscale.learning import learn
from models.reconstruction.multiscale.learnt import Learnt
from models.reconstruction.multiscale.plan import Plan, plan_for
from models.reconstruction.multiscale.recipe import Recipe
from models.reconstruction.multiscale.sampling import sample
from models.reconstruction.multiscale.shapes.bodies import Bodies
from models.reconstruction.multiscale.shapes.cells import Cells
from models.reconstruction.multiscale.shapes.traits import traits_of
from models.reconstruction.multiscale.steering.targets import Aim, draw_scatter

# Two neighbouring layers differ more than this many times as much as is usual only across a seam.
_SEAM = 2.5


@dataclass(frozen=True)
class MultiscaleGenerator:
    learnt: Learnt

    @classmethod
    def train(cls, references: Sequence[Material], *, seed: int, progress: Progress = no_progress) -> Self:
        return cls(learn(references, seed, progress))

    def prepare(self, request: SampleRequest, progress: Progress = no_progress) -> None:
        self._recipe(request, progress)

    def draw(
        self, reference: Material, request: SampleRequest, index: int, progress: Progress = no_progress
    ) -> Sample:
        plan, rng = self._plan(request), np.random.default_rng([request.seed, index])
        aim = Aim(
            self._fractions(request, reference),
            draw_scatter(plan, request.shape, rng) if request.scatter == "natural" else None,
        )
        order, known = np.argsort(plan.order), self._known(request)
        drawn = sample(
            plan,
            self._recipe(request, portion(progress, 0, 0)),
            tuple(request.shape[axis] for axis in order),
            aim,
            request.periodic,
            None if known is None else known.transpose(order),
            rng,
            progress,
        )
        return Sample(
            sample_like(reference, np.ascontiguousarray(drawn.transpose(plan.order)), request.periodic)
        )

    def summary(self, request: SampleRequest | None = None) -> dict[str, object]:
        if request is None:
            return self.learnt.summary()
        recipe = self._recipe(request, no_progress)
        if (model := recipe.model) is None:
            return self.learnt.summary()
        if request.phase_fractions is not None:
            model = model.at_fraction(request.phase_fractions[model.phase])
        start = model.described(request.shape)
        if not recipe.exact:
            start["summary"] = f"{start['summary']}. This only comes near the reference, and was smoothed"
        return self.learnt.summary() | {
            "start": start,
            "modelled_phase": model.phase,
            "smoothed": not recipe.exact,
        }

    def to_bytes(self) -> bytes:
        return self.learnt.to_bytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(Learnt.from_bytes(data))

    def _plan(self, request: SampleRequest) -> Plan:
        ndim = len(request.shape)
        return plan_for(self.learnt, ndim, request.through_thickness if ndim == 3 else None)

    def _recipe(self, request: SampleRequest, progress: Progress) -> Recipe:
        """Only the nets can continue what is kept."""
        return recipe_for(self._plan(request), request.known is None, progress)

    def _fractions(self, request: SampleRequest, reference: Material) -> np.ndarray | None:
        if request.phase_fractions is None:
            return None
        fractions, own = np.array(request.phase_fractions, float), self.learnt.fractions
        if len(fractions) != len(own) or fractions.min() < 0 or abs(fractions.sum() - 1) > 0.01:
            raise InputError(
                f"Give {len(own)} phase fractions, darkest first, that add up to 1, not {fractions.tolist()}."
            )
        for phase in np.flatnonzero((own == 0) & (fractions > 0)):
            raise InputError(
                f"The reference shows none of {reference.phase_names[phase]}, so the only fraction of it "
                f"that can be reached is 0, not {fractions[phase]:g}."
            )
        return fractions / fractions.sum()

    def _known(self, request: SampleRequest) -> np.ndarray | None:
        """With the phase count in the cells to fill."""
        if request.known is None:
            return None
        if request.known.shape != tuple(request.shape):
            raise InputError(
                f"The pixels to keep have shape {request.known.shape}, and the sample {request.shape}."
            )
        known = np.minimum(request.known, self.learnt.phase_count).astype(np.uint8)
        if request.periodic:
            _check_wraps(known, self.learnt.phase_count)
        return known


def _check_wraps(known: np.ndarray, blank: int) -> None:
    """Where kept pixels lie on opposite faces, nothing that is drawn can join them."""
    for axis, name in enumerate("zyx"[-known.ndim :]):
        layers = np.moveaxis(known, axis, 0)
        both, inside = (
            (layers[0] != blank) & (layers[-1] != blank),
            (layers[1:] != blank) & (layers[:-1] != blank),
        )
        usual = np.count_nonzero((layers[1:] != layers[:-1]) & inside) / max(int(inside.sum()), 1)
        across, pairs = np.count_nonzero((layers[0] != layers[-1]) & both), np.count_nonzero(both)
        if across > _SEAM * usual * pairs + 3:
            raise InputError(
                f"The sample cannot be periodic: the pixels to keep reach both of its {name} faces, and "
                f"{across / pairs:.0%} of them differ across that wrap, against {usual:.0%} inside. Leave a "
                "margin to fill at one face, by a larger shape or a wider mask, or turn `periodic` off."
            )


def warm_up() -> None:
    """Compile the kernels, or load them."""
    for model in (
        Bodies(phase=1, fraction=0.3, size=5, form="ellipsoid", crowding=0.4),
        Cells(phase=1, fraction=0.2, size=3),
    ):
        traits_of(model.draw((48, 48), True, np.random.default_rng(0)))
    rows, columns = np.indices((40, 40))
    grid = (rows % 10 != 5) & (columns % 10 != 5)  # closed cells, which have kernels of their own
    plan = plan_for(learn([Material.from_image(grid)], 0, no_progress), 2, None)
    sample(plan, Recipe(), grid.shape, Aim(), False, None, np.random.default_rng(0), no_progress)
