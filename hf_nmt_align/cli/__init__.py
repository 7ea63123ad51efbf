"""The `nmt-align` command. A module imports torch only inside the commands that need a model."""
