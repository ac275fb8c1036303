"""Author: editing, validating, debugging and publishing a draft."""
