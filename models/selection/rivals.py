"""The four searches that the paper compares BRDA with, on BRDA's bounds, threshold and fitness."""

from collections.abc import Iterator

import numpy as np

from models.selection.fitness import Fitness
from models.selection.swarm import LOWER, UPPER, SwarmSelector, bounded, fittest, uniform

_TOP_SPEED = 0.2 * (UPPER - LOWER)


class GreyWolfSelector(SwarmSelector):
    """Grey Wolf Optimizer (Mirjalili, Mirjalili and Lewis 2014): the pack circles its three best finds."""

    def _search(
        self, positions: np.ndarray, values: np.ndarray, fitness: Fitness, rng: np.random.Generator
    ) -> Iterator[None]:
        leaders = fittest(3, (positions, values))
        for reach in np.linspace(2, 0, self.iterations, endpoint=False).tolist():
            total = np.zeros_like(positions)
            for leader in leaders[0]:
                distance = np.abs(uniform(rng, positions.shape, 0, 2) * leader - positions)
                total += leader - uniform(rng, positions.shape, -reach, reach) * distance
            positions = bounded(total / 3)
            leaders = fittest(3, leaders, (positions, fitness(positions)))
            yield


class ParticleSwarmSelector(SwarmSelector):
    """Particle swarm (Kennedy and Eberhart 1995), with inertia falling from 0.9 to 0.4."""

    def _search(
        self, positions: np.ndarray, values: np.ndarray, fitness: Fitness, rng: np.random.Generator
    ) -> Iterator[None]:
        velocity, own_best = np.zeros_like(positions), positions.copy()
        for inertia in np.linspace(0.9, 0.4, self.iterations).tolist():
            velocity *= inertia
            for goal in (own_best, fitness.best_position):
                velocity += uniform(rng, positions.shape, 0, 2) * (goal - positions)
            positions = _advance(positions, velocity)
            found = fitness(positions)
            own_best[found < values] = positions[found < values]
            values = np.minimum(found, values)
            yield


class WhaleSelector(SwarmSelector):
    """Whale Optimization Algorithm (Mirjalili and Lewis 2016): encircle, explore, or spiral in."""

    def _search(
        self, positions: np.ndarray, values: np.ndarray, fitness: Fitness, rng: np.random.Generator
    ) -> Iterator[None]:
        each = (len(positions), 1)
        for reach in np.linspace(2, 0, self.iterations, endpoint=False).tolist():
            best = fitness.best_position
            stride, turn = uniform(rng, each, -reach, reach), uniform(rng, each, -1, 1)
            prey = np.where(np.abs(stride) < 1, best, positions[rng.integers(len(positions), size=each[0])])
            encircled = prey - stride * np.abs(uniform(rng, each, 0, 2) * prey - positions)
            spiralled = best + np.abs(best - positions) * (np.exp(turn) * np.cos(2 * np.pi * turn))
            positions = bounded(np.where(uniform(rng, each) < 0.5, encircled, spiralled))
            fitness(positions)
            yield


class MayflySelector(SwarmSelector):
    """Mayfly Algorithm (Zervoudakis and Tsafarakis 2020): males swarm, females follow, and equals mate.

    Attraction fades with the mean squared distance. With the sum, thousands of features would end it.
    """

    def _search(
        self, positions: np.ndarray, values: np.ndarray, fitness: Fitness, rng: np.random.Generator
    ) -> Iterator[None]:
        half = len(positions) // 2
        males, females = (
            _Mayflies(positions[rows], values[rows]) for rows in (slice(half), slice(half, 2 * half))
        )
        for iteration in range(self.iterations):
            flight = uniform(rng, males.positions.shape, -1, 1) * 0.99**iteration
            following = (females.values > males.values)[:, None]
            females.fly(np.where(following, 1.5 * _pull(females.positions, males.positions), flight), fitness)
            dance = uniform(rng, males.positions.shape, -5, 5) * 0.8**iteration
            pull = _pull(males.positions, males.own_best) + 1.5 * _pull(
                males.positions, fitness.best_position
            )
            males.fly(np.where((males.values > fitness.best)[:, None], pull, dance), fitness)
            blend = uniform(rng, males.positions.shape)
            gap = males.positions - females.positions
            for sex, young in (
                (males, females.positions + blend * gap),
                (females, males.positions - blend * gap),
            ):
                mutated = uniform(rng, young.shape) < 0.01
                young[mutated] += rng.normal(0, _TOP_SPEED, mutated.sum())
                sex.admit(bounded(young), fitness)
            yield


class _Mayflies:
    """One sex, kept in order of fitness."""

    def __init__(self, positions: np.ndarray, values: np.ndarray) -> None:
        self.positions, self.values = fittest(len(values), (positions, values))
        self.velocity = np.zeros_like(positions)
        self.own_best, self.own_values = self.positions.copy(), self.values.copy()

    def fly(self, push: np.ndarray, fitness: Fitness) -> None:
        self.velocity = 0.8 * self.velocity + push
        self.positions = _advance(self.positions, self.velocity)
        self.values = fitness(self.positions)
        better = self.values < self.own_values
        self.own_best[better], self.own_values[better] = self.positions[better], self.values[better]
        self._take(np.argsort(self.values, kind="stable"))

    def admit(self, young: np.ndarray, fitness: Fitness) -> None:
        values = fitness(young)
        self.positions, self.own_best = np.vstack([self.positions, young]), np.vstack([self.own_best, young])
        self.values, self.own_values = np.append(self.values, values), np.append(self.own_values, values)
        self.velocity = np.vstack([self.velocity, np.zeros_like(young)])
        self._take(np.argsort(self.values, kind="stable")[: len(young)])

    def _take(self, rows: np.ndarray) -> None:
        self.positions, self.values, self.velocity = (
            self.positions[rows],
            self.values[rows],
            self.velocity[rows],
        )
        self.own_best, self.own_values = self.own_best[rows], self.own_values[rows]


def _pull(positions: np.ndarray, goals: np.ndarray) -> np.ndarray:
    gap = goals - positions
    return np.exp(-2 * np.mean(gap**2, axis=1, keepdims=True)) * gap


def _advance(positions: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    return bounded(positions + np.clip(velocity, -_TOP_SPEED, _TOP_SPEED, out=velocity))
