"""Figures and the PDF, drawn from result objects alone."""
