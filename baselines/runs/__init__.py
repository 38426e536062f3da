"""The run folder, and the migration of all that earlier releases stored."""
