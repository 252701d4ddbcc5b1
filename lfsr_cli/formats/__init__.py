"""Light fields on disk. `reading` and `writing` are the ways in, and each form has a module of its own."""
