"""Exercises and their grading, and the kit for running the course as a workshop."""
