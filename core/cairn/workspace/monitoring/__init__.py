"""Watches real runs, and tells the team."""
