"""How well a model predicts what it was not trained on, and whether its band says so."""
