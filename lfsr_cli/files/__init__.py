"""Care for the user's files: which may be replaced, and how an output takes their place."""
