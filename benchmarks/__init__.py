"""Measurements of ilk's accuracy, speed and memory."""
