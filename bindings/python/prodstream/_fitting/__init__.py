"""Likelihoods on demand, their fits, and studies of many fits."""
