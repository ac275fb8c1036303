"""The dialogs that connect to a dataset: Browse, Preview data and Import schema."""
