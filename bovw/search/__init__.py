"""Finding a particular thing among reference pictures (Sivic and Zisserman 2003)."""
