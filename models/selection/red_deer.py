"""The Binary Red Deer Algorithm of Banerjee and Sparks. docs/feature-selection.md lists our departures."""

from collections.abc import Iterator

import numpy as np

from models.errors import InputError
from models.selection.fitness import Fitness
from models.selection.swarm import LOWER, UPPER, SwarmSelector, bounded, fittest, uniform


class RedDeerSelector(SwarmSelector):
    """BRDA. The best `males` of the herd roar, and the best share `gamma` of those command harems.

    A commander mates with a share `alpha` of its own harem and `beta` of one other.
    """

    def __init__(
        self,
        *,
        population: int = 260,
        males: int = 20,
        gamma: float = 0.57,
        iterations: int = 120,
        alpha: float = 1.0,
        beta: float = 0.1,
        kappa: float = 0.2,
        fitness: str = "naive-bayes",
        trees: int = 25,
        random_state: int | None = None,
    ) -> None:
        super().__init__(
            population=population,
            iterations=iterations,
            kappa=kappa,
            fitness=fitness,
            trees=trees,
            random_state=random_state,
        )
        self.males = males
        self.gamma = gamma
        self.alpha = alpha
        self.beta = beta

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not 1 <= self.males < self.population:
            raise InputError(f"`males` must be from 1 to {self.population - 1}, to leave some hinds.")
        if not all(0 <= share <= 1 for share in (self.gamma, self.alpha, self.beta)):
            raise InputError("`gamma`, `alpha` and `beta` are shares, from 0 to 1.")

    def _search(
        self, positions: np.ndarray, values: np.ndarray, fitness: Fitness, rng: np.random.Generator
    ) -> Iterator[None]:
        commanders = max(1, round(self.gamma * self.males))
        herd, values = fittest(self.population, (positions, values))
        while True:
            males, male_values = _roar(herd[: self.males], values[: self.males], fitness, rng)
            hinds = herd[self.males :]
            _fight(males, male_values, commanders, fitness, rng)
            fathers, mothers = self._pair(males, male_values[:commanders], hinds, rng)
            calves = _moved((males[fathers] + hinds[mothers]) / 2, rng)
            herd, values = fittest(
                self.population,
                (calves, fitness(calves)),
                (males, male_values),
                (hinds, values[self.males :]),
            )
            yield

    def _pair(
        self, males: np.ndarray, commander_values: np.ndarray, hinds: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The three matings, as indices into the males and the hinds."""
        harems = form_harems(commander_values, len(hinds), rng)
        partners = []
        for commander, harem in enumerate(harems):
            own = harem[: round(self.alpha * len(harem))]
            other = harems[(commander + rng.integers(1, max(2, len(harems)))) % len(harems)]
            partners.append(np.append(own, rng.permutation(other)[: round(self.beta * len(other))]))
        stags = males[len(harems) :]
        distances = np.einsum("ij,ij->i", hinds, hinds) - 2 * stags @ hinds.T
        partners += list(distances.argmin(axis=1)[:, None])
        return np.repeat(np.arange(len(males)), list(map(len, partners))), np.concatenate(partners)


def form_harems(values: np.ndarray, hind_count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Share out the hinds at random, in proportion to the commanders' total fitness less each one's own."""
    power = values.sum() - values + 1e-12
    ends = np.round(np.cumsum(power) / power.sum() * hind_count).astype(int)
    return np.split(rng.permutation(hind_count), ends[:-1])


def _moved(positions: np.ndarray, rng: np.random.Generator, signs: np.ndarray | None = None) -> np.ndarray:
    """Step each row up or down, by up to the width of the bounds, in a random share of its coordinates.

    The share is log-uniform, from one coordinate to all. Large moves shed features by the thousand, and
    small ones still refine a subset of a few.
    """
    count, size = positions.shape
    shares = np.float32(size) ** -uniform(rng, (count, 1))
    if signs is None:
        signs = rng.choice(np.array([-1, 1], np.float32), (count, 1))
    steps = rng.random((count, size), np.float32)
    steps *= steps < shares
    steps *= signs * (UPPER - LOWER) / shares
    steps += positions
    return bounded(steps)


def _roar(
    males: np.ndarray, values: np.ndarray, fitness: Fitness, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each male tries a move and keeps it only if it is better. Returns the males, best first."""
    tried = _moved(males, rng)
    tried_values = fitness(tried)
    better = tried_values < values
    return fittest(len(males), (np.where(better[:, None], tried, males), np.minimum(tried_values, values)))


def _fight(
    males: np.ndarray, values: np.ndarray, commanders: int, fitness: Fitness, rng: np.random.Generator
) -> None:
    """Each commander fights every stag, and moves in place to the best outcome that beats it."""
    stags = males[commanders:]
    if not len(stags):
        return
    middles = np.repeat((males[:commanders, None] + stags) / 2, 2, axis=1).reshape(-1, males.shape[1])
    outcomes = _moved(middles, rng, np.resize(np.array([1, -1], np.float32), (len(middles), 1)))
    outcome_values = fitness(outcomes).reshape(commanders, -1)
    for commander, best in enumerate(outcome_values.argmin(axis=1)):
        if outcome_values[commander, best] < values[commander]:
            males[commander] = outcomes[commander * 2 * len(stags) + best]
            values[commander] = outcome_values[commander, best]
