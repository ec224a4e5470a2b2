"""The `aas` command."""
