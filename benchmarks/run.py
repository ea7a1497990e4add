"""Run every benchmark, one after another: python benchmarks/run.py

With no options they use data that a package ships or that they simulate. Each script's docstring
gives its method, and the files that it reads from --data.
"""

import subprocess
import sys
from pathlib import Path

from timing import parser

if __name__ == "__main__":
    parser(__doc__).parse_args()
    failed = []
    for script in sorted(Path(__file__).parent.glob("*.py")):
        is_benchmark = script.stem not in ("run", "timing")
        if is_benchmark and subprocess.run([sys.executable, script, *sys.argv[1:]]).returncode:
            failed.append(script.name)
    sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
