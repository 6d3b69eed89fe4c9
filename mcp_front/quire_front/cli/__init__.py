"""The `quire` command: one module for each subcommand."""
