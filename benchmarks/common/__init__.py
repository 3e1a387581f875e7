"""What several benchmarks use to measure."""
