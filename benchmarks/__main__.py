"""Measures Headrace against its targets. Exits with 1 if it misses one."""

import argparse
import compileall
import sys

from benchmarks import copying, engine


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", choices=["copy", "engine"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for package in ("factories", "runner", "studio"):
        compileall.compile_dir(copying.PROJECT / package, quiet=1)
    met = []
    if options.only != "engine":
        met.append(copying.run(options.rows, options.rounds))
    if options.only != "copy":
        met.append(engine.run(options.rounds))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
