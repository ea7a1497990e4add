"""The export matches the notebooks, and each notebook runs and shows current text output."""

import ast
import os
import re
import shutil
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parent.parent
PACKAGE = "naive_bayes_nb"
NOTEBOOKS = sorted(
    path.relative_to(ROOT)
    for path in (ROOT / "nbs").rglob("*.ipynb")
    if not any(part[0] in "._" for part in path.relative_to(ROOT).parts)
)


def nbdev(command, *args, cwd):
    program = Path(sys.executable).with_name(f"nbdev-{command}")
    env = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run([program, *args], cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def project(tmp_path):
    """A copy of the notebooks that nbdev may write to."""
    shutil.copytree(ROOT / "nbs", tmp_path / "nbs")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    return tmp_path


def exported(root):
    sources = {p.relative_to(root): p.read_text("utf-8") for p in (root / PACKAGE).rglob("*.py")}
    return {path: text for path, text in sources.items() if path.name != "__init__.py"}


def text_outputs(path, stream="stdout"):
    return [
        output.get("text") or output.get("data", {}).get("text/plain")
        for cell in nbformat.read(path, 4).cells
        for output in cell.get("outputs", [])
        if output.get("name", "stdout") == stream
    ]


def test_export_is_current(project):
    nbdev("export", cwd=project)
    assert exported(project) == exported(ROOT), "run nbdev-export"


@pytest.mark.parametrize("path", NOTEBOOKS, ids=str)
def test_notebook_runs_and_its_outputs_are_current(path, project):
    nbdev("test", path, "--save", "--n-workers", "0", cwd=project)
    nbdev("clean", "--fname", path, cwd=project)
    assert "Warning: " not in str(text_outputs(ROOT / path, "stderr")), (
        "a warning holds local paths"
    )
    stored = text_outputs(ROOT / path)
    assert text_outputs(project / path) == stored, f"run nbdev-test {path} --save && nbdev-clean"


def test_reading_order_is_dependency_order():
    chapters, imports = {}, {}
    for path, text in exported(ROOT).items():
        if source := re.search(r"File to edit: \S*(nbs/\S+ipynb)", text):
            module = ".".join(path.with_suffix("").parts)
            chapters[module] = NOTEBOOKS.index(Path(source[1]))
            imports[module] = [
                resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
                for node in ast.parse(text).body
                if isinstance(node, ast.ImportFrom)
            ]
    pairs = [
        (module, other) for module in imports for other in imports[module] if other in chapters
    ]
    assert pairs and [pair for pair in pairs if chapters[pair[1]] > chapters[pair[0]]] == []
