"""A toy final-state shower with on-the-fly coupling weights."""
