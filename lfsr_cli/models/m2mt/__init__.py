"""M2MT-Net (Hu, Chen, Chung and Shen, 2025), which enlarges the luma of 5x5 views together."""
