"""What every other folder needs: errors and downloads."""
