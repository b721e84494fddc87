"""Advice: a pure function of a graph, its snapshot and the run so far."""
