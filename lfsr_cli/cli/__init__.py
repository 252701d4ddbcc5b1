"""One module a command: parse, call, print. Commands import what is heavy themselves, to keep `--help` quick."""
