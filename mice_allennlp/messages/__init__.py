"""What the user is told: errors with their fixes, and the steps that take time."""
