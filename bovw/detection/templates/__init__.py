"""HOG templates (Dalal and Triggs 2005), whose best windows a colour-aware SVM judges again.

A template is a linear filter that slides over a picture's HOG features at every scale. Start with
`detector.py`, which finds objects, and `training.py`.
"""
