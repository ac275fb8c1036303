"""What people and programs touch: the pages and the command line."""
