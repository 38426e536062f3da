"""Results, and their sentences, tables, figures, pages and files."""
