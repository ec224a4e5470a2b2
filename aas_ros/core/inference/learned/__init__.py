"""The posterior where the model is learned from the observations."""
