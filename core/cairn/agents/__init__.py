"""Agents that Cairn can run on a task: a team's own, or a solver in an environment."""
