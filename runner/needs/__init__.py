"""What each pipeline needs in order to run in local mode, and scaffolding for it."""
