"""What file servers share. A protocol gives a `Server`, and `TreeStore` makes a store of that."""
