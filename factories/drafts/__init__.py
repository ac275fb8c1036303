"""Unpublished work: one person's changes, or the folder being served. `factories.git` adds one."""
