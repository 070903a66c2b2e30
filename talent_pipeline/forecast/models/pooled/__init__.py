"""One forecaster pooled over all pairs of regions."""
