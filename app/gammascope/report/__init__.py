"""The PDF report. It needs Qt, but no display."""
