"""The other systems that the benchmarks compare with."""
