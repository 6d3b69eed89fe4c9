"""Speed and quality measurements. Each takes the corpus path: `python -m benchmarks.NAME CORPUS`."""
