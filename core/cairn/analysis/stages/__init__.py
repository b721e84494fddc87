"""Stages of the work, for agents whose tools do not name them."""
