"""Experiments, the control group and autopilot."""
