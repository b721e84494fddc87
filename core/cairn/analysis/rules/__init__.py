"""Finds rules in training runs: on calls (`mining`) and on what must follow them (`duties`)."""
