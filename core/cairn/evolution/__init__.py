"""How a graph is learned from runs, and how each change to it is proposed and gated."""
