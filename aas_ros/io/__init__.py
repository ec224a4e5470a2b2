"""Users' files: areas, readings, bags, the mission log and exports."""
