"""The immutable project and its file."""
