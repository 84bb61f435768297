"""A trial is a row, an edit, and what should happen to the label. Here they are scored."""
