"""Reading, writing and navigating ADF JSON."""
