"""Scoring methods against true light fields."""
