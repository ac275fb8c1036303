"""What runs next, and the claims, leases and timers that make it happen once."""
