"""The refiner that needs no model. Each module finds one kind of edit."""
