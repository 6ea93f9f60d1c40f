"""Beats, fiducial points and clinical measurements of the ECG."""
