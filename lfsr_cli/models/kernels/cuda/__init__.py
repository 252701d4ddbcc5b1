"""A Triton kernel for CUDA cards, and the check that decides whether it is used."""
