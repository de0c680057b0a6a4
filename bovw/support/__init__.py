"""What every part needs: errors, parameters, safe files, the cache, workers and progress."""
