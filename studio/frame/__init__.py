"""What every page shares, and the pages around the five sections."""
