"""Mark notebooks full of ordinary habits with stock nbgrader and with gridlab, and list the marks that differ."""

import argparse
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from habits import compare  # noqa: E402

STUDENTS, HABITS = 5, 24  # Of each lab, whose habits are shared out between two notebooks.


def one_lab(seed: int) -> tuple[dict, dict]:
    with tempfile.TemporaryDirectory(prefix="gridlab-differential-") as folder:
        return compare(Path(folder), seed, STUDENTS, HABITS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notebooks", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1, help="of the first lab; the next has the next")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    seeds = range(options.seed, options.seed - (-options.notebooks // (2 * STUDENTS)))
    marks = full = different = 0
    with ProcessPoolExecutor(options.jobs) as pool:
        for seed, (stock, ours) in zip(seeds, pool.map(one_lab, seeds)):
            marks, full = marks + len(stock), full + sum(mark == 1 for mark in stock.values())
            for key, mark in stock.items():
                if ours.get(key) != mark:
                    different += 1
                    print(f"seed {seed}, {' '.join(key)}: nbgrader {mark}, gridlab {ours.get(key)}", flush=True)
            print(f"seed {seed}: {len(stock)} marks compared", file=sys.stderr)
    print(f"{len(seeds) * 2 * STUDENTS} notebooks, {marks} marks ({full} full in nbgrader): {different} differ")
    sys.exit(1 if different else 0)


if __name__ == "__main__":
    main()
