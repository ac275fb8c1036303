"""Activities that run as a job on someone else's cluster."""
