"""Stores the files that these jobs give."""

from collections.abc import Sequence

from models.handover.writing import write_format
from models.io import export
from models.material import Material
from models.progress import Progress, portion
from models.requests import Exporting
from workers.context import JobContext


def add_image(job: JobContext, name: str, phases: Material) -> None:
    path = export.write(phases, job.scratch / name)
    job.add_artifact(name, path)
    path.unlink()


def add_exports(
    job: JobContext,
    stem: str,
    phases: Material,
    exporting: Exporting,
    progress: Progress,
    done: Sequence[str] = (),
) -> tuple[list[str], Material]:
    """Write each format whose file is not among those `done`. Returns the names and what was written."""
    phases = export.coarsen(phases, exporting.coarsen)
    stem += f"-coarse{exporting.coarsen}" if exporting.coarsen > 1 else ""
    kinds, names = [kind for kind in dict.fromkeys(exporting.formats) if f"{stem}.{kind}" not in done], []
    for index, kind in enumerate(kinds):
        step = portion(progress, index / len(kinds), (index + 1) / len(kinds))
        for path in write_format(phases, kind, exporting, job.scratch, stem, step):
            job.add_artifact(path.name, path)
            names.append(path.name)
            path.unlink()
    return names, phases
