"""Beats, fiducial points and clinical measurements of the ECG."""

from gammacore.ecg.detection import beats, heart_rate

__all__ = ["beats", "heart_rate"]
