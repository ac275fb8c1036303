"""What the stores of records share: their declaration, keys, values and HTTP calls."""
