"""Build the package from the metadata in settings.ini."""

import shutil
from configparser import ConfigParser
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

parser = ConfigParser(interpolation=None)
parser.read(Path(__file__).with_name("settings.ini"), encoding="utf-8")
settings = parser["DEFAULT"]


class BuildWithCache(build_py):
    """Add an empty kernel cache to the wheel, so that an uninstall removes the full one."""

    def run(self):
        # An earlier build may have left modules that are gone.
        shutil.rmtree(Path(self.build_lib, "naive_bayes_nb"), ignore_errors=True)
        super().run()
        if not self.editable_mode:
            Path(self.build_lib, "naive_bayes_nb", "kernels.cache").write_bytes(b"")


setup(
    version=settings["version"],
    keywords=settings["keywords"].split(),
    install_requires=settings["requirements"].split(),
    extras_require={
        key.removesuffix("_requirements"): value.split()
        for key, value in settings.items()
        if key.endswith("_requirements")
    },
    packages=find_packages(include=["naive_bayes_nb*"]),
    # This puts an editable install on sys.path, where no leftover folder can shadow it.
    package_dir={"": "."},
    package_data={"naive_bayes_nb": ["py.typed", "*.pyi", "text/unicode.npz"]},
    cmdclass={"build_py": BuildWithCache},
    entry_points={
        "console_scripts": ["naive-bayes = naive_bayes_nb.cli.commands:app"],
        "nbdev": ["naive_bayes_nb = naive_bayes_nb._modidx:d"],
    },
)
