"""The steps of a repair, one in each file. `jobs/repairing.py` has their order."""
