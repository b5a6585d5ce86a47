"""Results for people: summaries, the demo, and the files of a fit or a validation."""
