"""The built-in games. They use the same kits as a plugin."""
