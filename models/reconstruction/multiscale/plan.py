"""What all samples of one kind share: which nets and slices serve which planes, level by level."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, NamedTuple, cast

import numpy as np

from models.reconstruction.multiscale.lattice import Lattice, axis_strides
from models.reconstruction.multiscale.learnt import ANY_PLANE, NORMALS, VOLUME, Learnt
from models.reconstruction.multiscale.nets.dense import Net, NetStack, PlacedNets, stack_nets
from models.reconstruction.multiscale.nets.roles import Role, parity_bits, window
from models.reconstruction.multiscale.settings import stretched_to_isotropy


class Section(NamedTuple):
    """One orientation of slices through the sample: its two axes, and the slices that it should match."""

    axes: tuple[int, ...]
    slices: list[np.ndarray]


class Teacher(NamedTuple):
    """One view's nets, and the sample's axes that their windows span."""

    axes: tuple[int, ...]
    nets: dict[Role, Net]


@dataclass(eq=False)
class Plan:
    """`order` is the transposition that turns a finished sample to the user's axes."""

    learnt: Learnt
    name: str
    order: tuple[int, ...]
    sections: list[Section]
    teachers: list[Teacher]
    apart: np.ndarray
    stacks: dict[Role, tuple[NetStack, list[np.ndarray]]] = field(default_factory=dict)
    remembered: dict[tuple, Any] = field(default_factory=dict)

    @property
    def ndim(self) -> int:
        return len(self.order)

    @property
    def from_volume(self) -> bool:
        return len(self.teachers[0].axes) == 3

    @property
    def has_unseen_plane(self) -> bool:
        """The one across a thickness axis, whose slices are only the others', stretched."""
        return not self.from_volume and len(self.teachers) < len(self.sections)

    def window(self, role: Role) -> np.ndarray:
        """What the first view's net for a role sees."""
        axes, nets = self.teachers[0]
        return window(role, len(axes), nets[role].inputs)

    def placed_nets(self, role: Role, lattice: Lattice) -> PlacedNets:
        """The nets for a role, with their windows laid on a lattice."""
        if role not in self.stacks:
            self.stacks[role] = self._stack(role)
        stack, windows = self.stacks[role]
        return PlacedNets(stack, np.array(windows) @ axis_strides(lattice))

    def _stack(self, role: Role) -> tuple[NetStack, list[np.ndarray]]:
        nets, windows = [], []
        for axes, view in self.teachers:
            parity = int(parity_bits(role.parity, self.ndim)[list(axes)] @ 2 ** np.arange(len(axes))[::-1])
            if role.task == "refine" and parity == 0:
                continue  # this plane holds no cell of the coarser level
            seen = role._replace(parity=parity)
            nets.append(view[seen])
            windows.append(
                window(seen, len(axes), nets[-1].inputs) @ np.eye(self.ndim, dtype=int)[list(axes)]
            )
        # Planes share their lines, so a plain sum of their logits would count that evidence twice.
        weight = (1.0, 0.7, 0.5)[len(nets) - 1]
        return stack_nets(nets, weight), windows


def once_per_plan[Function: Callable[..., Any]](function: Function) -> Function:
    """Remember results in the plan, which is the first argument, so that they are freed with it."""

    @wraps(function)
    def remembering(plan: Plan, *arguments: Hashable) -> Any:
        if (key := (function, *arguments)) not in plan.remembered:
            plan.remembered[key] = function(plan, *arguments)
        return plan.remembered[key]

    return cast(Function, remembering)


def plan_for(learnt: Learnt, ndim: int, through_thickness: int | None) -> Plan:
    name = f"{ndim}D" + ("" if through_thickness is None else f" through axis {through_thickness}")
    if name not in learnt.plans:
        order, sections, teachers = (
            _image_parts(learnt) if ndim == 2 else _volume_parts(learnt, through_thickness)
        )
        learnt.plans[name] = Plan(learnt, name, order, sections, teachers, _phases_apart(learnt))
    return learnt.plans[name]


def _main_view(learnt: Learnt) -> str:
    return next(view for view in (ANY_PLANE, *NORMALS) if view in learnt.nets)


def _image_parts(learnt: Learnt) -> tuple[tuple[int, ...], list[Section], list[Teacher]]:
    view = _main_view(learnt)
    return (0, 1), [Section((0, 1), learnt.slices[view])], [Teacher((0, 1), learnt.nets[view])]


def _volume_parts(
    learnt: Learnt, through_thickness: int | None
) -> tuple[tuple[int, ...], list[Section], list[Teacher]]:
    main = _main_view(learnt)
    slices, blank = learnt.slices[main], learnt.phase_count
    # Nets cannot be transposed, so where the slice's columns become z, z is drawn as the last axis.
    thickness_axis = {None: None, 0: 0, 1: 2}[through_thickness]
    sections, teachers = [], []
    for normal, view in enumerate(NORMALS):
        axes = tuple(axis for axis in range(3) if axis != normal)
        if through_thickness is None:
            own = learnt.slices.get(view) if len(learnt.slices) > 1 else None
            sections.append(Section(axes, own or _all_turns(slices)))
            teachers.append(Teacher(axes, learnt.nets.get(view, learnt.nets[main])))
        elif normal == thickness_axis:
            unseen = [stretched_to_isotropy(image, blank, through_thickness) for image in slices]
            sections.append(Section(axes, _all_turns(unseen)))
        else:
            sections.append(Section(axes, slices))
            teachers.append(Teacher(axes, learnt.nets[main]))
    if VOLUME in learnt.nets and through_thickness is None:
        teachers = [Teacher((0, 1, 2), learnt.nets[VOLUME])]
    return (2, 0, 1) if thickness_axis == 2 else (0, 1, 2), sections, teachers


def _all_turns(slices: list[np.ndarray]) -> list[np.ndarray]:
    return [np.rot90(image, turns) for image in slices for turns in (0, 1)]


def _phases_apart(learnt: Learnt) -> np.ndarray:
    states = learnt.phase_count + 1
    touching = np.eye(states, dtype=bool)
    touching[np.append(learnt.fractions == 0, True)] = True  # nothing is known of these
    if states == 3:
        return np.zeros_like(touching)
    for image in (turned for group in learnt.slices.values() for one in group for turned in (one, one.T)):
        edge = image[1:] != image[:-1]
        touching[image[1:][edge], image[:-1][edge]] = True
    return ~(touching | touching.T)
