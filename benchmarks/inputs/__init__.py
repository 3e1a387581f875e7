"""The recordings and texts that the benchmarks measure on."""
