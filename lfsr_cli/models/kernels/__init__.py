"""Fast code that takes the place of a network's plain stages. docs/kernels.md explains it."""
