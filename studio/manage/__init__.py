"""Manage: connections, versions and settings."""
