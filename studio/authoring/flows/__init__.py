"""The editor of a data flow: its script, graph, forms and preview."""
