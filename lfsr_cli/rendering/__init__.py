"""Pictures of a light field: refocused photographs, depth maps, animations, quilts and the viewer page."""
