"""The command line on a long CSV file and on a wide one, beside pandas, scikit-learn and LightGBM.

Both files are simulated, with two classes. The long one has five numeric and seven categorical
columns, and 200 MB, or 1 GB with --large. The wide one has 100 rows of 10,000 measurements. Each
job is a fresh process, timed once from start to exit, imports included, with the file in the page
cache and compiled code cached. Memory is the process's peak resident size.

The peer reads the file with pandas, fits GaussianNB to the numbers and CategoricalNB to the rest,
scores 20,000 held-out rows, adds them with partial_fit, and saves the model. To predict, it writes
the input's columns, the prediction and both probabilities with to_csv. It comes in two forms. The
"usual" one, like the command, is told only the target: read_csv finds the types, and OrdinalEncoder
numbers the levels. The "tuned" one is told which columns are categorical, and reads them straight
into pandas categories. Prediction is timed against the tuned one only, and compared on every row.
On the wide file, LightGBM fits once with its defaults, and tests nothing.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

INSTALLED = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}  # An installed package has its bytecode.
NUMBERS = ["age", "income", "hours", "balance", "score"]
LEVELS = {
    "sector": ["private", "public", "self-employed", "unpaid"],
    "education": ["primary", "secondary", "college", "bachelor", "master", "doctorate"],
    "status": ["single", "married", "divorced", "widowed"],
    "occupation": [f"occupation {letter}" for letter in "ABCDEFGHIJKLMNOP"],
    "city": [f"City {number}" for number in range(200)],
    "plan": ["monthly", "one year", "two years"],
    "payment": ["card", "cheque", "transfer, automatic", "cash"],
}


def simulate(path: str, n_rows: str) -> None:
    """A file of about 100 bytes a row."""
    import duckdb

    random, n = np.random.default_rng(0), int(n_rows)
    y = random.random(n) < 0.3
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 70, n) + 5 * y,
            "income": random.normal(40_000 + 9000 * y, 12_000).round(2),
            "hours": random.poisson(38 + 3 * y),
            "balance": random.normal(300 * y, 900).round(2),
            "score": random.normal(0.5 * y).round(4),
        }
    )
    for name, levels in LEVELS.items():
        codes = (random.random(n) ** (1 + 0.3 * y) * len(levels)).astype(int)
        frame[name] = pd.Categorical.from_codes(codes, levels)
    frame["label"] = pd.Categorical.from_codes(y.astype(int), ["stayed", "left"])
    duckdb.from_df(frame).write_csv(path)


def simulate_wide(path: str) -> None:
    random, y = np.random.default_rng(0), np.arange(100) % 2
    X = random.normal(np.outer(y, np.arange(10_000) < 20)).round(4)
    pd.DataFrame(X).add_prefix("gene").assign(label=y).to_csv(path, index=False)


def peer_boost(path: str, model: str) -> None:
    from lightgbm import LGBMClassifier

    frame = pd.read_csv(path)
    y = frame.pop("label")
    LGBMClassifier(verbose=-1).fit(frame, y).booster_.save_model(model)


def peer_read(path: str, categories: dict | None = None):
    frame = pd.read_csv(path, dtype=categories or dict.fromkeys([*LEVELS, "label"], "category"))
    return frame, frame[NUMBERS].to_numpy(), np.column_stack([frame[c].cat.codes for c in LEVELS])


def peer_beliefs(gaussian, categorical, numbers, codes):
    from scipy.special import softmax

    scores = gaussian.predict_joint_log_proba(numbers) + categorical.predict_joint_log_proba(codes)
    return softmax(scores - categorical.class_log_prior_, axis=1)


def peer_read_untold(path: str):
    from sklearn.preprocessing import OrdinalEncoder

    frame = pd.read_csv(path)
    X = frame.drop(columns="label")
    codes = OrdinalEncoder(dtype=np.int32).fit_transform(X.select_dtypes(exclude="number"))
    return frame.astype({"label": "category"}), X.select_dtypes("number").to_numpy(), codes


def smooth_cities(categorical) -> None:
    """Smooth the one column of many levels towards its overall shares, as the command does."""
    j = list(LEVELS).index("city")
    counts = categorical.category_count_[j]
    overall = counts.sum(axis=0) + 1
    smoothed = counts + counts.shape[1] * overall / overall.sum()
    categorical.feature_log_prob_[j] = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))


def peer_train(path: str, model: str, form: str) -> None:
    from sklearn.metrics import accuracy_score, log_loss
    from sklearn.naive_bayes import CategoricalNB, GaussianNB

    frame, numbers, codes = peer_read(path) if form == "tuned" else peer_read_untold(path)
    y = frame["label"].cat.codes.to_numpy()
    held = np.random.default_rng(1).random(len(y)) < min(0.2, 20_000 / len(y))
    gaussian = GaussianNB(var_smoothing=0).fit(numbers[~held], y[~held])
    categorical = CategoricalNB().fit(codes[~held], y[~held])
    beliefs = peer_beliefs(gaussian, categorical, numbers[held], codes[held])
    print(accuracy_score(y[held], beliefs.argmax(axis=1)), log_loss(y[held], beliefs))
    gaussian.partial_fit(numbers[held], y[held])
    categorical.partial_fit(codes[held], y[held])
    smooth_cities(categorical)
    categories = {name: frame[name].dtype for name in [*LEVELS, "label"]}
    Path(model).write_bytes(pickle.dumps((gaussian, categorical, categories)))


def peer_predict(model: str, path: str, out: str) -> None:
    gaussian, categorical, categories = pickle.loads(Path(model).read_bytes())
    frame, numbers, codes = peer_read(path, categories)
    beliefs = peer_beliefs(gaussian, categorical, numbers, codes)
    frame["prediction"] = pd.Categorical.from_codes(beliefs.argmax(1), dtype=categories["label"])
    frame[[f"probability_{name}" for name in categories["label"].categories]] = beliefs
    frame.to_csv(out, index=False)


def measure(*command: object) -> tuple[float, float]:
    """A process's seconds, and its peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=INSTALLED)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * unit / 1e6


def peer(job: str, *arguments: object) -> list[object]:
    """The command that calls one of this file's functions in a fresh process."""
    code = "import runpy, sys; runpy.run_path(sys.argv[1])[sys.argv[2]](*sys.argv[3:])"
    return [sys.executable, "-c", code, __file__, job, *arguments]


def compare(ours: Path, theirs: Path) -> None:
    import pyarrow.csv

    options = pyarrow.csv.ConvertOptions(include_columns=["probability_left"])
    a, b = (pyarrow.csv.read_csv(path, convert_options=options)[0] for path in (ours, theirs))
    np.testing.assert_allclose(a, b, atol=1e-9)


def row(name: str, ours: tuple[float, float], peer: str = "", theirs=(np.nan, np.nan)) -> dict:
    return {
        "command": name,
        "peer": peer,
        "seconds": ours[0],
        "peer seconds": theirs[0],
        "times faster": theirs[0] / ours[0],
        "MB": ours[1],
        "peer MB": theirs[1],
        "share of memory": ours[1] / theirs[1],
    }


def rows(folder: Path, n_rows: int):
    program = Path(sys.executable).with_name("naive-bayes")
    small, large, wide = (folder / f"{name}.csv" for name in ("small", "large", "wide"))
    model, pickled = folder / "model.nbz", folder / "model.pickle"
    ours, theirs = folder / "ours.csv", folder / "theirs.csv"
    measure(*peer("simulate", small, 800_000))  # Elsewhere: children inherit our peak memory.
    measure(*peer("simulate", large, n_rows))
    measure(*peer("simulate_wide", wide))

    def jobs(path: Path) -> dict[str, list[object]]:
        train = [program, "train", path, "--target", "label"]
        return {
            "train": [*train, "-o", folder / "tuned.nbz"],
            "train --plain": [*train, "--plain", "-o", model],
            "predict": [program, "predict", model, path, "-o", ours],
            "update": [program, "update", model, path, "-o", folder / "updated.nbz"],
        }

    for command in [jobs(wide)["train"], *jobs(small).values()]:  # Compile, for a stream too.
        measure(*command)
    measured = {name: measure(*command) for name, command in jobs(large).items()}
    for name, form, command in [
        ("train --plain", "usual", peer("peer_train", large, pickled, "usual")),
        ("train --plain", "tuned", peer("peer_train", large, pickled, "tuned")),
        ("predict", "tuned", peer("peer_predict", pickled, large, theirs)),
    ]:
        yield row(name, measured[name], f"pandas + scikit-learn, {form}", measure(*command))
    yield from (row(name, measured[name]) for name in ("train", "update"))
    boosted = measure(*peer("peer_boost", wide, pickled))
    for name in ("train", "train --plain"):
        yield row(f"{name}, wide", measure(*jobs(wide)[name]), "pandas + LightGBM", boosted)
    yield row("--help", min(measure(program, "--help") for _ in range(5)))
    compare(ours, theirs)


if __name__ == "__main__":
    from timing import parser, report

    arguments = parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        table = pd.DataFrame(rows(Path(scratch), 10**7 if arguments.large else 2 * 10**6))
    report("command_line", table, arguments.save)
