"""Generated scenes, and the training of the shipped weights."""
