"""Links between sentences and their translations."""
