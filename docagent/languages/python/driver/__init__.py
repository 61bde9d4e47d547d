"""Runs inside the sandbox, under the project's interpreter: Python 3.8 or newer, and the standard library only.

The toolchain copies this folder there as `_docagent`, so its modules import each other relatively.
"""
