"""Runs: the episodes from which Cairn learns, and how they are split."""
