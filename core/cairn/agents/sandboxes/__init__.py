"""The environments that come with Cairn. Their rules are known to no agent or refiner."""
