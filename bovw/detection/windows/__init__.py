"""What templates and part models share: pyramids, correlation, positives and hard negatives."""
