"""A trained model, its predictions and their files."""
