"""Who proposes text: a model with tools, a small model, a coding agent, or the offline writer."""
