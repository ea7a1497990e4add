"""Machine code is kept, is never stale, leaves with the package, and can cost only time."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parent.parent
INNER = """
import numpy as np
from .core.kernels import kernel
SCALE, TABLE, UNUSED = 2, np.array([100, 200]), 5
@kernel
def scaled(x):
    return SCALE * x
"""
OUTER = """
from . import inner
from .core.kernels import kernel
from .inner import TABLE, scaled
@kernel
def total(x):
    return scaled(x) + TABLE[0] + 1000 * inner.SCALE
"""
PROGRAM = """
from naive_bayes_nb.outer import total
print(total(3), "loaded" if total.stats.cache_hits else "compiled")
"""
COMPILED, LOADED = "2106 compiled", "2106 loaded"


def copy_package(folder):
    """A copy of the package with two more kernels, one of which calls the other."""
    package = folder / "naive_bayes_nb"
    unwanted = shutil.ignore_patterns("__pycache__", "*kernels.cache*")
    shutil.copytree(ROOT / "naive_bayes_nb", package, ignore=unwanted)
    (package / "inner.py").write_text(INNER)
    (package / "outer.py").write_text(OUTER)
    return package


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "NUMBA_DISABLE_JIT"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def package(tmp_path):
    return copy_package(tmp_path / "site")


def run(package, program=PROGRAM):
    command = [sys.executable, "-B", "-c", program]
    done = subprocess.run(command, cwd=package.parent, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_only_an_edit_that_matters_compiles_again(package):
    assert run(package) == COMPILED
    source = INNER
    for old, new, expected in [
        ("200]), 5", "200]), 6\n", LOADED),
        ("SCALE * x", "SCALE + x", "2105 compiled"),
        ("[100,", "[300,", "2305 compiled"),
        ("= 2,", "= 4,", "4307 compiled"),
    ]:
        source = source.replace(old, new)
        (package / "inner.py").write_text(source)
        assert run(package) == expected
    with ZipFile(package / "kernels.cache") as archive:
        assert len(archive.namelist()) == 2


def test_a_damaged_cache_is_replaced(package):
    run(package)
    cache = package / "kernels.cache"
    whole = cache.read_bytes()
    for damaged in (whole[: len(whole) // 2], whole[:2000] + bytes(500) + whole[2500:]):
        cache.write_bytes(damaged)
        assert [run(package), run(package)] == [COMPILED, LOADED]


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_a_full_disk_leaves_nothing_behind(package, tmp_path):
    before = set(filter(Path.is_file, tmp_path.rglob("*")))
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    assert run(package, limit + PROGRAM) == COMPILED
    assert set(filter(Path.is_file, tmp_path.rglob("*"))) == before


def test_a_package_that_cannot_be_written_uses_the_users_folder(package, tmp_path):
    (package / "kernels.cache").mkdir()  # This stops even root, as permissions would not.
    assert [run(package), run(package)] == [COMPILED, LOADED]
    assert list((tmp_path / "home").rglob("naive_bayes_nb/*.cache"))


def test_a_chosen_folder_keeps_only_what_is_installed(package, tmp_path, monkeypatch):
    chosen = tmp_path / "chosen"
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(chosen))
    other = copy_package(tmp_path / "other")
    assert [run(package), run(other), run(package)] == [COMPILED, COMPILED, LOADED]
    assert len(list(chosen.rglob("*.cache"))) == 2 and not list(package.rglob("*.cache"))

    shutil.rmtree(other)
    os.utime(package / "py.typed", (0, 0))  # An upgrade writes it anew.
    assert run(package) == COMPILED
    assert len(list(chosen.rglob("*.cache"))) == 1


def test_other_libraries_keep_numbas_own_cache(package):
    (package.parent / "theirs.py").write_text(
        "from numba import njit\n@njit(cache=True)\ndef one():\n    return 1\n"
    )
    run(package, PROGRAM + "import theirs; theirs.one()")
    assert [path.parts[-3] for path in package.parent.rglob("*.nbi")] == ["site"]


def test_an_uninstall_leaves_nothing(package, tmp_path):
    for name in ("pyproject.toml", "setup.py", "settings.ini", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, package.parent)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    python = tmp_path / "venv" / "bin" / "python"
    # Our own environment lends its libraries, so that nothing is downloaded.
    libraries = os.pathsep.join(path for path in sys.path if path.endswith("site-packages"))
    env = os.environ | {"PYTHONPATH": libraries}

    def call():
        return subprocess.check_output([python, "-c", PROGRAM], cwd=tmp_path, env=env, text=True)

    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(build, cwd=package.parent, check=True)
    pip = [sys.executable, "-m", "pip", "--python", python]
    wheels = (package.parent / "dist").iterdir()
    subprocess.run([*pip, "install", "--no-deps", "--no-index", *wheels], check=True)
    assert [call().strip(), call().strip()] == [COMPILED, LOADED]
    subprocess.run([*pip, "uninstall", "--yes", "naive-bayes-nb"], check=True)
    assert not list((tmp_path / "venv").rglob("naive*")) + list(tmp_path.rglob("home/**/naive*"))
