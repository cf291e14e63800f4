"""The pages. Each calls the domain, and holds no rule."""
