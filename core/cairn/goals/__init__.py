"""The goal graph: what an agent is trying to achieve, and the sleep that keeps it in order."""
