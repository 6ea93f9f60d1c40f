"""The GammaScope window and command line."""
