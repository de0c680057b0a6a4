"""HOG templates (Dalal and Triggs 2005), with a second opinion that sees colour."""
