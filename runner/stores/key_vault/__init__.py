"""Azure Key Vault: the linked service, the references to it, and its stand-in."""
