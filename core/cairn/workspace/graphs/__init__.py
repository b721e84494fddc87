"""Use cases for a project's graph: drafts, versions, what is live, and its advice."""
