"""Build the package from the metadata in settings.ini."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import find_packages, setup

parser = ConfigParser(interpolation=None)
parser.read(Path(__file__).with_name("settings.ini"), encoding="utf-8")
settings = parser["DEFAULT"]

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
    package_data={"naive_bayes_nb": ["py.typed", "*.pyi"]},
    entry_points={
        "console_scripts": ["naive-bayes = naive_bayes_nb.practice.cli:app"],
        "nbdev": ["naive_bayes_nb = naive_bayes_nb._modidx:d"],
    },
)
