"""The default judges, which share one zero-shot classifier."""
