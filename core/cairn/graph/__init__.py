"""The graph of procedures, the edits that change it, and its checks."""
