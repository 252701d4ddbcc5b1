"""The networks, their checkpoints and their tuned kernels. Other packages know a network by its `Description`."""
