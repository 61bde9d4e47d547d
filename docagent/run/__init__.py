"""Does what a page tells a reader to do, and reports what happened. The gate judges it."""
