"""Install what PyPI lacks from conda-forge, without conda: a few programs, and gensim.

`python -m deploy.conda_forge` adds gensim to the environment of the interpreter that runs it.
"""

import asyncio
import importlib.util
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

import rattler
from filelock import FileLock

TOOLS_DIRECTORY = Path(__file__).parent.parent / ".tools"
PROGRAM_VERSIONS = {"redis-server": "8.*", "grpcurl": "1.*", "docker-compose": "5.*", "kustomize": "5.*"}
PROGRAM_PACKAGES = {"redis-cli": "redis-server"}  # programs whose package has another name
GENSIM_VERSION = "4.4.*"
# gensim's extension modules link to a C++ runtime. Its Python dependencies come from uv.lock.
GENSIM_PACKAGES = {"gensim", "libgcc", "libstdcxx", "libcxx"}


def _solve_specs(specs: Sequence[str]) -> list[rattler.RepoDataRecord]:
    """Return the packages that satisfy `specs` on this machine, with all their dependencies."""
    virtual_packages = rattler.VirtualPackage.detect()
    return asyncio.run(rattler.solve(["conda-forge"], specs, virtual_packages=virtual_packages))


def _install_packages(records: list[rattler.RepoDataRecord], prefix: Path) -> None:
    asyncio.run(rattler.install(records, prefix, show_progress=False))


def find_program(name: str) -> str:
    """Return the path of a program: from PATH, or else from `.tools`, where it is installed on first use."""
    if path_entry := shutil.which(name):
        return path_entry
    package = PROGRAM_PACKAGES.get(name, name)
    prefix = TOOLS_DIRECTORY / package
    executable = prefix / "bin" / name
    with FileLock(TOOLS_DIRECTORY / f"{package}.lock"):
        if not executable.exists():
            _install_packages(_solve_specs([f"{package} {PROGRAM_VERSIONS[package]}"]), prefix)
    return str(executable)


def install_gensim() -> None:
    """Install gensim into a conda prefix inside this environment, and put it on the import path."""
    if importlib.util.find_spec("gensim"):
        return
    python_version = sysconfig.get_python_version()
    # python_abi excludes the free-threaded build, whose extension modules this interpreter cannot load.
    abi = f"python_abi {python_version}.* *_cp{python_version.replace('.', '')}"
    records = _solve_specs([f"gensim {GENSIM_VERSION}", abi])
    prefix = Path(sys.prefix, "conda-forge")
    _install_packages([record for record in records if record.name.normalized in GENSIM_PACKAGES], prefix)
    package_directory = prefix / "lib" / f"python{python_version}" / "site-packages"
    Path(sysconfig.get_path("purelib"), "conda-forge.pth").write_text(f"{package_directory}\n")


if __name__ == "__main__":
    install_gensim()
