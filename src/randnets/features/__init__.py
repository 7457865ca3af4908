"""Feed-forward feature maps: the fixed H of a random-weight network."""
