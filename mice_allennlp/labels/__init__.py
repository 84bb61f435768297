"""How labels are named, matched and found in a row."""
