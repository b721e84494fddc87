"""Use cases for evolutions and comparisons, and the agent that they run."""
