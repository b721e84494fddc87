"""The refiner that asks a chat model. Nothing that the model says is trusted."""
