"""What a model learns from: each bin's ratio to the nominal, and its noise."""
