"""SPBP, the sub-pixel back-projection network for single images (Banerjee, Ozcinar, Rana, Smolic and Manzke, 2020)."""
