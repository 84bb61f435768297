"""Rows that are searched side by side, and following or stopping one from another thread."""
