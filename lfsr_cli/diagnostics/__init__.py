"""Looking into an input or a network: what it is, what it costs, and what it draws on."""
