"""One module for each activity type."""
