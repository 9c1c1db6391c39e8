"""How samples were made, and how they and their references were measured, for the methods paragraph."""

from collections.abc import Iterable, Iterator, Sequence

from models.comparison.metrics import Metrics
from models.io.limits import describe_shape
from models.reports.methods import Step, counted

TORQUATO = "Torquato, S. (2002). Random Heterogeneous Materials. Springer"
LATKA = (
    "Latka, Doškář and Zeman. Microstructure reconstruction via artificial neural "
    "networks: a combination of causal and non-causal approach"
)
_DRAWN = {
    "paper": "A causal neural network drew the pixels in turn, and a non-causal one smoothed the result.",
    "multiscale": (
        "The method was Mesoforge's multiscale one, which builds on causal and non-causal neural networks "
        "trained on the reference."
    ),
}
_SOLVED = {
    "transport": "Effective conductivities were solved by finite volumes on the pixel grid.",
    "stiffness": "The stiffness was solved with one trilinear finite element per pixel, under periodic "
    "conditions, and for an image in plane strain.",
    "permeability": "Permeabilities were solved as Stokes flow, on a staggered grid over the pore pixels.",
    "drainage": "Drainage was found by pore morphology, with no trapping.",
    "triple_phase_boundary": "The triple-phase boundary was taken as twice its points per area of section.",
}


def property_steps(solvers: Iterable[str]) -> Iterator[Step]:
    return (Step(_SOLVED[name]) for name in solvers)


def estimate_steps() -> Iterator[Step]:
    yield Step(
        "Properties are means over the samples. Their 95% intervals combine the uncertainty of the "
        "reference's fractions, arrangement and length scale, the scatter of the samples, and the error of "
        "the reconstruction."
    )


def reconstruction_steps(metrics: Metrics, method: str, shape: Sequence[int]) -> Iterator[Step]:
    samples = counted(len(metrics.samples), "sample")
    yield Step(f"The reconstruction gave {samples} of {describe_shape(shape)} pixels.")
    yield Step(_DRAWN[method], (LATKA,))
    if metrics.start:
        yield Step(f"The start that was fitted to the reference was: {metrics.start.summary}")
    steered = [each.title for each in metrics.measures.values() if each.role == "steered"]
    if method == "multiscale":
        yield Step(f"Samples were steered to the reference's {', '.join(steered)}.")


def statistics_steps(metrics: Metrics) -> Iterator[Step]:
    reference, size = metrics.reference, metrics.pixel_size_m
    names, scale = (
        ", ".join(phase.name for phase in reference.phases),
        f"at {(size or 0) * 1e6:.4g} µm a pixel",
    )
    yield Step(
        "Fractions, two-point probability and cluster functions, lineal paths, chord lengths and pore sizes "
        f"were measured for each phase ({names}), {scale if size else 'in pixels'}.",
        (TORQUATO,),
    )
    yield from property_steps(
        name for name in _SOLVED if any(vars(each)[name] for each in (reference, *metrics.samples))
    )
    if metrics.estimates:
        yield from estimate_steps()
    if metrics.samples:
        yield Step(
            "Outlines, the shapes and arrangement of objects, connectivity and these statistics were "
            "compared with the reference's, against the scatter between regions of the images."
        )
        yield Step(metrics.summary)
