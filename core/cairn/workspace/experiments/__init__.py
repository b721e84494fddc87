"""Randomized tests on real runs: experiments, the control group and autopilot."""
