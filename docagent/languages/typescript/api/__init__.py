"""What an npm package declares and offers, read without running any of it."""
