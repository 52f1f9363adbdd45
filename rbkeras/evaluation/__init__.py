"""Accuracy measures, tables and plots."""
