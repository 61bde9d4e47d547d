"""Writes a library's tutorial, runs every example in it, and keeps it true."""

__version__ = "0.2.0.dev0"
