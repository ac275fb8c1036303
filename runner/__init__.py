"""What runs a factory: stores, activities, the engine and the scheduler."""
