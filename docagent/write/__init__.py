"""Writers propose steps; one draft gates them, and the page stamps what passed."""
