"""The pages for git, and the ways to reach a remote."""
