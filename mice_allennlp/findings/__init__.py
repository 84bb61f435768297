"""What trials add up to, as typed values, and the checks on them. It needs no model."""
