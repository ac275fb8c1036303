"""Unpublished work: one person's changes, or the folder that is being served."""
