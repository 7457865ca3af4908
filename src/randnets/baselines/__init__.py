"""Gradient-trained rivals."""
