"""ADF's expression languages and the .NET formats that they use."""
