"""Use cases for proposals: making, gating and deciding on them."""
