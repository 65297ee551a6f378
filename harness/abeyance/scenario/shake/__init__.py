"""Perturbing the operators from a seed, so that rare orders become common. docs/hunt.md says what is done, and when."""
