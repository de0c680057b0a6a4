"""Protocols and sweeps. They return plain result objects, and neither print nor draw."""
