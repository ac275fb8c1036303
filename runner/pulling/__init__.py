"""`local pull`: samples of real stores, for their stand-ins."""
