"""One module a command. Each parses, calls the function that `lfsr_cli` offers for the job, and prints."""
