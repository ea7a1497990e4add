"""Carry a pickle or joblib file from release 0.1 across to later releases.

Run this with release 0.1 still installed, from a folder where your own tokenizer can be imported:

    python convert_pickle.py model.pkl model.nbz       # a classifier, as a model file
    python convert_pickle.py pipeline.pkl new.pkl      # anything that holds classifiers

After upgrading, open a model file with `load("model.nbz")`, adding `tokenizer=...` if it had one,
and a new pickle as you did the old. Like any unpickling, this runs code: use only your own files.
"""

import argparse
import io
import operator
import pickle
import pkgutil
import tempfile
from dataclasses import fields
from functools import partial
from pathlib import Path

import joblib

from naive_bayes_nb.engine import values
from naive_bayes_nb.engine.estimator import Classifier
from naive_bayes_nb.foundations.likelihood import Likelihood


def save(classifier, path):
    """Write a model file in which each function stands as its name. Return those by name."""
    functions, to_json = {}, values.to_json

    def naming_functions(value, arrays):
        if not callable(value):
            return to_json(value, arrays)
        name = getattr(value, "__qualname__", type(value).__name__)
        while functions.setdefault(name, value) is not value:
            name += "'"
        return {"function": name}

    values.to_json = naming_functions
    try:
        classifier.save(path)
    finally:
        values.to_json = to_json
    return functions


class Call:
    """Unpickles as the result of calling a function."""

    def __init__(self, function, *arguments):
        self.function, self.arguments = function, arguments

    def __reduce__(self):
        return operator.call, (self.function, *self.arguments)


def by_name(name):
    return Call(pkgutil.resolve_name, name)


def rebuilt(value, options):
    """How a later release makes the same classifier or likelihood from its options."""
    kind = by_name(f"naive_bayes_nb:{type(value).__name__}")
    return operator.call, (Call(partial(partial, **options), kind),)


class Converter(pickle.Pickler):
    """Writes the package's objects under their public names, and models as model files."""

    def reducer_override(self, value):
        if isinstance(value, Likelihood):
            return rebuilt(
                value, {field.name: getattr(value, field.name) for field in fields(value)}
            )
        if not isinstance(value, Classifier):
            return NotImplemented
        if not hasattr(value, "model_"):
            return rebuilt(value, value.get_params(deep=False))
        with tempfile.TemporaryDirectory() as folder:
            functions = save(value, path := Path(folder, "model.nbz"))
            file = Call(by_name("io:BytesIO"), path.read_bytes())
        return operator.call, (by_name("naive_bayes_nb:load"), file, 2**62, functions)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    args = parser.parse_args()
    if args.new.exists():
        parser.error(f"{args.new} exists, and will not be overwritten")
    content = joblib.load(args.old)
    if args.new.suffix != ".nbz":
        converted = io.BytesIO()
        Converter(converted).dump(content)
        args.new.write_bytes(converted.getvalue())
    elif not isinstance(content, Classifier):
        parser.error(
            f"{args.old} holds a {type(content).__name__}; give the new file the ending .pkl"
        )
    elif names := list(save(content, args.new)):
        print(f"Open it with load({str(args.new)!r}, tokenizer=...); it needs {names}")
