"""Writing files whole, unpacking archives, and digests of models."""
