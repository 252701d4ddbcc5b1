"""Measuring networks: their scores and their cost."""
