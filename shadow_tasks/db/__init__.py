"""How the product uses its database: one writer at a time, quick statements, and triggers."""
