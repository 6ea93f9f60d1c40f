"""The parts of the window that are commands and dialogs rather than panels."""
