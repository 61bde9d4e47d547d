"""Faults seeded into the source of real libraries. Nothing here imports docagent, which is only run as a command."""
