"""Measures of link quality."""
