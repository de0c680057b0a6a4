"""One-versus-all support vector machines."""
