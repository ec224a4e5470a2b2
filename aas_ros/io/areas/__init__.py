"""Outlines and regions from users' files."""
