"""Guides an agent from a Cairn server. It loads no database layer and no pages."""
