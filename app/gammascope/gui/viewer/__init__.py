"""The stacked channels on their time axis, and the overview beneath them."""
