"""`headrace test`: a factory's own tests, run by the real engine on stand-ins."""
