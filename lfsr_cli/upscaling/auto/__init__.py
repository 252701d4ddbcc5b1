"""What `-m auto` measures in its input, and what it then does."""
