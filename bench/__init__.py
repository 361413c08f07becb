"""Speed and memory, as ratios within one run. docs/internals/benchmarks.md has the method."""
