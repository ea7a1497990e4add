"""Shift+Tab on any public name explains its arguments, and shows an example that runs."""

import doctest
import inspect
import re
from functools import cached_property

import pytest
from griffe import Docstring
from matplotlib import pyplot as plt

import naive_bayes_nb
from naive_bayes_nb import AutoNB, Explanation, Likelihood, NaiveBayes
from naive_bayes_nb.export.scorecard import Scorecard


def members(owner):
    """The public methods and attributes that the package gives to a class."""
    return {
        f"{owner.__name__}.{name}": getattr(owner, name)
        for base in owner.__mro__
        if base.__module__.startswith("naive_bayes_nb")
        for name in vars(base)
        if not re.match(r"_|set_\w+_request", name)
    }


PUBLIC = {name: getattr(naive_bayes_nb, name) for name in dir(naive_bayes_nb)}
PUBLIC |= members(NaiveBayes) | members(Scorecard) | {"AutoNB.fit": AutoNB.fit}
PUBLIC |= {"Likelihood.estimate": Likelihood.estimate}
for name in ["log_odds", "reasons", "top", "html", "names", "labels", "values"]:
    PUBLIC[f"Explanation.{name}"] = getattr(Explanation, name)
for name in ["GaussianNB", "ComplementNB", "BernoulliNB", "CategoricalNB"]:
    PUBLIC |= {key: each for key, each in members(PUBLIC[name]).items() if key.endswith("_")}

CALLABLE = [name for name, thing in PUBLIC.items() if callable(thing)]
CALLED_BY_USERS = [name for name in CALLABLE if name != "Explanation"]
ATTRIBUTES = [
    name for name, thing in PUBLIC.items() if isinstance(thing, property | cached_property)
]


def own_docstring(name):
    """Not the one that `inspect.getdoc` would inherit from a base class."""
    return inspect.cleandoc(PUBLIC[name].__doc__ or "")


def section(name, kind):
    sections = Docstring(own_docstring(name)).parse("numpy", warnings=False)
    return [item for each in sections if each.kind.value == kind for item in each.value]


@pytest.mark.parametrize("name", CALLED_BY_USERS)
def test_every_argument_is_explained(name):
    arguments = set(inspect.signature(PUBLIC[name]).parameters) - {"self"}
    explained = {each.name.lstrip("*") for each in section(name, "parameters") if each.description}
    assert explained == arguments


@pytest.mark.parametrize("name", CALLED_BY_USERS)
def test_every_result_is_explained(name):
    returned = inspect.signature(PUBLIC[name]).return_annotation
    has_result = not inspect.isclass(PUBLIC[name]) and returned not in (None, "None")
    assert bool(section(name, "returns")) == has_result


@pytest.mark.parametrize("name", CALLABLE)
def test_the_signature_is_readable(name):
    signature = str(inspect.signature(PUBLIC[name]))
    assert not re.search(r"numpy\._|numpy\.dtype|naive_bayes_nb\.|<\w", signature)


@pytest.mark.parametrize("name", CALLABLE)
def test_the_example_runs_as_pasted(name):
    example = doctest.DocTestParser().get_doctest(own_docstring(name), {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    plt.close("all")
    assert attempted and not failed


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_every_attribute_is_described(name):
    assert own_docstring(name).endswith(".")
