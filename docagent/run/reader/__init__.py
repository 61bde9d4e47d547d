"""The reader's hands. This folder is copied into the sandbox, and runs there with the standard library only."""
