"""Light field in, larger light field out. `upscaler` is the way in."""
