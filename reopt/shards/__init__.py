"""Re-scoring a job that is split over many files, in one process or on a Dask cluster."""
