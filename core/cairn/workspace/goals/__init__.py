"""Use cases for goals. Only here do they meet runs and advice."""
