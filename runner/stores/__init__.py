"""One module for each store, on a few small interfaces."""
