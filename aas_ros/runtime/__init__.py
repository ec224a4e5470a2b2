"""Runs a mission: loads its files, keeps its log and carries out its commands."""
