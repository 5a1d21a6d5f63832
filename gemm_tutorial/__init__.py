"""A course on fast matrix multiplication for AMD GPUs."""
