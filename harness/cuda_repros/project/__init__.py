"""A whole project, as its compile_commands.json describes it."""
