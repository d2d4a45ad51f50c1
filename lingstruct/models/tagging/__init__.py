"""Models that label each word."""
