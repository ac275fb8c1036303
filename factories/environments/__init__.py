"""Where a factory runs: what `headrace.toml`, or Manage, says beside ADF's JSON."""
