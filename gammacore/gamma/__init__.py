"""Gamma-filter models (Camps-Valls et al., 2004): arrays in, arrays out."""

from gammacore.gamma.series import mackey_glass

__all__ = ["mackey_glass"]
