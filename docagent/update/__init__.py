"""The updater: it assesses a page, has text proposed for what is stale, judges that, and saves."""
