"""The code that a page shows runs as pasted, after only the install that its reader was given."""

import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from pages import ROOT, pages, parsed

# A shell block that fetches, installs or opens the project is no part of an example.
SETTING_UP = re.compile(r"git clone|pip install|jupyter lab")


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """A function from an extra, or "", to the programs of an environment with only that."""
    folder = Path(os.environ.get("ENVIRONMENTS") or tmp_path_factory.mktemp("environments"))
    project = tmp_path_factory.mktemp("project")
    shutil.copytree(ROOT / "naive_bayes_nb", project / "naive_bayes_nb")
    for name in ("pyproject.toml", "setup.py", "settings.ini", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, project)

    @cache
    def install(extra):
        programs = folder / (extra or "plain") / "bin"
        if not programs.exists():
            subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
        target = f".[{extra}]" if extra else "."
        subprocess.run([programs / "pip", "install", "--quiet", target], cwd=project, check=True)
        return programs

    return install


def visible_program(main):
    """One script of a page's Python and shell blocks, in order, without the hidden solutions."""
    steps = []
    for block in main.select("pre.python, pre.sh, pre.bash"):
        code, shell = block.code.get_text(), "python" not in block["class"]
        if block.find_parent("details") or (shell and SETTING_UP.search(code)):
            continue
        if shell:
            command = ["bash", "-e", "-c", code]
            code = f"__import__('subprocess').run({command!r}, check=True)"
        steps.append(code)
    return "\n".join(steps)


@pytest.mark.parametrize("page", ["index.html", *pages("guide", "book")])
def test_the_visible_code_runs(page, environment, tmp_path):
    main = parsed(page).main
    named = re.search(r'pip install "\.\[([\w,]+)\]"', main.get_text())
    extra = {"book": "book", "guide": named[1] if named else ""}.get(Path(page).parent.name, "")
    programs = environment(extra)
    (tmp_path / "pasted.py").write_text(visible_program(main), "utf-8")
    env = os.environ | {"PATH": f"{programs}:{os.defpath}", "PYTHONPATH": "", "MPLBACKEND": "agg"}
    done = subprocess.run(
        [programs / "python", "pasted.py"], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
