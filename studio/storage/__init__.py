"""Storage: a look into the linked services."""
