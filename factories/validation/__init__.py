"""Rules: documents and a catalog in, findings out."""
