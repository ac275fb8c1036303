"""ARM templates, read with no Azure, and written. Only imported when one is met."""
