"""The wiring of simulated nodes, and stand-ins for a boat."""
