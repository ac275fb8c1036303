"""All HTTP that leaves Headrace, and the rules that it follows. `client.py` is the way in."""
