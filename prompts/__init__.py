"""Every sentence that a model is told, as Jinja templates."""
