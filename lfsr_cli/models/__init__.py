"""The networks, their checkpoints and their tuned kernels. Tensors only."""
