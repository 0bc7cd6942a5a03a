"""Scores and labels become metrics, with intervals."""
