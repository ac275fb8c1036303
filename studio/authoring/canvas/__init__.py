"""A pipeline as boxes and arrows. The server draws it, and the browser handles the gestures."""
