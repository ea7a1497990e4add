"""The export matches the notebooks, and each notebook runs and shows current text output."""

import os
import re
import shutil
import subprocess
import sys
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
SOLUTION = "# A hidden solution\n"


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
        if not cell.source.startswith(SOLUTION)
        for output in cell.get("outputs", [])
        if output.get("name", "stdout") == stream
    ]


def insert_solutions(path):
    """After each markdown cell with hidden Python blocks, add a cell that runs them."""
    notebook, cells = nbformat.read(path, 4), []
    for cell in notebook.cells:
        cells.append(cell)
        if cell.cell_type == "markdown":
            hidden = "".join(re.findall(r"(?s)<details>.*?</details>", cell.source))
            for code in re.findall(r"(?s)```python\n(.*?)```", hidden):
                cells.append(nbformat.v4.new_code_cell(SOLUTION + code))
    notebook.cells = cells
    nbformat.write(notebook, path)


def test_export_is_current(project):
    nbdev("export", cwd=project)
    assert exported(project) == exported(ROOT), "run nbdev-export"


@pytest.mark.parametrize("path", NOTEBOOKS, ids=str)
def test_notebook_runs_and_its_outputs_are_current(path, project):
    insert_solutions(project / path)
    nbdev("test", path, "--save", "--n-workers", "0", cwd=project)
    nbdev("clean", "--fname", path, cwd=project)
    assert "Warning: " not in str(text_outputs(ROOT / path, "stderr")), (
        "a warning holds local paths"
    )
    stored = text_outputs(ROOT / path)
    assert text_outputs(project / path) == stored, f"run nbdev-test {path} --save && nbdev-clean"


@pytest.mark.parametrize("path", NOTEBOOKS, ids=str)
def test_notebook_reads_well_outside_the_site(path):
    """JupyterLab and GitHub know nothing of Quarto's markup, and name anchors in other ways."""
    cells = nbformat.read(ROOT / path, 4).cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    prose = re.sub(r"(?s)```.*?```|`.*?`", "", prose)
    assert ":::" not in prose
    for target in re.findall(r"\]\((?!https?:)(\S+?)\)", prose):
        assert (ROOT / path).parent.joinpath(target).is_file(), f"a dead link: {target}"
