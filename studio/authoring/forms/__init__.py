"""Forms for resources and activities, derived from the declarations of their types."""
