"""The Playground page: try the advice by hand, or on a stored run."""
