"""HOG templates (Dalal and Triggs 2005), whose best windows a colour-aware SVM judges again."""
