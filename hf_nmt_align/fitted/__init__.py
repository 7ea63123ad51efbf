"""Heads fitted on frozen models: how they are trained, stored and loaded."""
