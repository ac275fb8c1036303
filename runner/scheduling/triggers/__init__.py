"""Version 2 triggers: times, windows and events to runs."""
