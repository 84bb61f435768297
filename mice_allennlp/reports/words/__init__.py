"""A run's findings as plain sentences: one file for each kind of run."""
