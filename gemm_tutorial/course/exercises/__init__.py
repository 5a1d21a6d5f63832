"""One module for each exercise, which defines `EXERCISE` and gives the exercise its name.

Its starter and its solution have the same name, in notebooks/starters and notebooks/solutions.
"""
