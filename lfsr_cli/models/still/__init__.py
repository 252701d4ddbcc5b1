"""The network that makes one picture from all the views of a capture."""
