"""Tables, pages, plots and progress bars, which know no kind of result."""
