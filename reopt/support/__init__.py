"""What every other folder needs: errors, files, progress, limits and compiled kernels."""
