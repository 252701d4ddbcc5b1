"""Generated scenes and a simulated camera, whose truth is known."""
