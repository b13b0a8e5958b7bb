"""Work out each column's role from the files, and keep the reason for it."""
