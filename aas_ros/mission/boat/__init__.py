"""One boat: its state, its legs and its budget."""
