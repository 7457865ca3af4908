"""Neural networks with random weights."""
