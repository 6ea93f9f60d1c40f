"""The registry of analyses. Importing it makes every saved setting and result readable."""
