"""What a Python package declares and offers, read without running any of it."""
