"""Telling people what went wrong: events become alerts, and alerts become deliveries."""
