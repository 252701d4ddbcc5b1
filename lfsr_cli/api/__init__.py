"""The functions that `import lfsr_cli` offers, and that the commands call. Each imports what is slow when it runs."""
