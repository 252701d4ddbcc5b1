"""Light fields on disk: one module a form, and `table` to pick among them."""
