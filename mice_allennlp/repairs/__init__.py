"""The steps of a repair, one in each file. `jobs/repairing/steps.py` has their order."""
