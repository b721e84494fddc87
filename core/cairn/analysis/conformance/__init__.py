"""Compares what runs did with what the graph lays down."""
