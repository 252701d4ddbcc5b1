"""Image files with their depth, alpha and metadata. Each format is left to one library that knows it."""
