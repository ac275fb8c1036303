"""What a factory is: its definitions, drafts, versions and secrets."""
