"""Decides what exists. Every read and write of the user's files goes through this package."""

from docagent.repo.jail import Repo, read_setting_file

__all__ = ["Repo", "read_setting_file"]
