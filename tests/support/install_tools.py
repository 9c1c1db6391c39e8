"""Installs the programs that the tests run: servers and solvers from conda-forge, and two browsers."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

PREFIX = Path(__file__).resolve().parents[2] / ".tools" / "env"
PACKAGES = {  # by the program that each brings
    "redis-server": "redis-server 8.*",
    "postgres": "postgresql 18.*",
    "weed": "seaweedfs 4.*",
    "docker-compose": "docker-compose",
    "socat": "socat",
    "openssl": "openssl",
    "curl": "curl",
    "jq": "jq",
}
# Apart from the servers, because conda-forge does not build it for every platform.
FIREFOX = PREFIX.with_name("firefox") / "bin" / "firefox"

# The solvers that read our exports. Their MPI and HDF5 libraries clash, so each stands alone.
SOLVERS = {"ccx": "calculix", "DAMASK_grid": "damask-grid"}


def solver(name):
    return PREFIX.with_name(SOLVERS[name]) / "bin" / name


def tool(name):
    path = PREFIX / "bin" / name
    assert path.exists(), f"{name} is not installed. `make test` installs it."
    return str(path)


async def install_from_conda_forge(packages, prefix):
    # The library behind pixi: it comes from PyPI, so nobody needs conda or micromamba.
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], list(packages), virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=False)


def install_where_built(package, program):
    from rattler.exceptions import SolverError

    if program.exists():
        return
    try:
        asyncio.run(install_from_conda_forge([package], program.parents[1]))
    except SolverError:
        print(f"conda-forge has no {package} for this platform, so the tests that need it are skipped.")


def restore_unpatched(program, package):
    """Installing rewrites the paths in a program up to the next NUL, which shifts Fortran's texts there."""
    for record in program.parents[1].glob(f"conda-meta/{package}-*.json"):
        original = Path(json.loads(record.read_text())["extracted_package_dir"], "bin", program.name)
        if original.exists():
            program.unlink()
            shutil.copy(original, program)


def install_chromium():
    if os.geteuid() == 0 and shutil.which("apt-get"):
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-qq", "--yes", "chromium"], check=True)
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


if __name__ == "__main__":
    if not all((PREFIX / "bin" / program).exists() for program in PACKAGES):
        print("Installing", ", ".join(PACKAGES.values()), "into", PREFIX, flush=True)
        asyncio.run(install_from_conda_forge(PACKAGES.values(), PREFIX))
    if not shutil.which("chromium"):
        install_chromium()
    install_where_built("firefox >=157", FIREFOX)
    for name, package in SOLVERS.items():
        install_where_built(package, solver(name))
    restore_unpatched(solver("DAMASK_grid"), SOLVERS["DAMASK_grid"])
