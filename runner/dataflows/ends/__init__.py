"""Where rows enter and leave a flow."""
