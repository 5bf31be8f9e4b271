"""The trials and benchmarks of examples/vector-search, which scripts/vector-search runs."""
