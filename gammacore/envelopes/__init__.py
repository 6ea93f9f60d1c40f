"""Bands that contain the output of every filter of a set."""

from gammacore.envelopes.band import FilterBand, envelope, slow_notice
from gammacore.envelopes.bounding import Design
from gammacore.envelopes.extension import extended
from gammacore.envelopes.members import Member
from gammacore.envelopes.planning import METHODS, design
from gammacore.envelopes.responses import delay_band, magnitude_band, step_band, tap_bounds

__all__ = [
    "METHODS",
    "Design",
    "FilterBand",
    "Member",
    "delay_band",
    "design",
    "envelope",
    "extended",
    "magnitude_band",
    "slow_notice",
    "step_band",
    "tap_bounds",
]
