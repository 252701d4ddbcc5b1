"""Many inputs to many outputs."""
