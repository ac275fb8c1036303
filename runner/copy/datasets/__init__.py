"""The dataset types, and what Copy makes of them in either version."""
