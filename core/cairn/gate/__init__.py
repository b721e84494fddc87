"""Tests a change on held-out tasks, and decides what follows from the evidence."""
