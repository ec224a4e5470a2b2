"""A simulated field, sensor and boat, and the in-process run."""
