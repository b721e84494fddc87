"""Runs laid over a graph: where they go, what their choices lead to, and the snapshot of that."""
