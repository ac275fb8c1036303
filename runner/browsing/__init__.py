"""Looking into linked services, and changing their files by hand, for the studio."""
