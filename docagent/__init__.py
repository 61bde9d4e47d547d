"""Writes a library's tutorial, runs every example in it, and keeps it true."""

__version__ = "0.1.0"
