"""Gamma-filter models (Camps-Valls et al., 2004): arrays in, arrays out."""

from gammacore.gamma.baselines import FIRLeastSquares, GammaLeastSquares, GammaLMS, GammaNLMS
from gammacore.gamma.estimator import Estimator
from gammacore.gamma.model import GammaModel
from gammacore.gamma.series import mackey_glass
from gammacore.gamma.svm import GammaSVM

__all__ = [
    "Estimator",
    "FIRLeastSquares",
    "GammaLMS",
    "GammaLeastSquares",
    "GammaModel",
    "GammaNLMS",
    "GammaSVM",
    "mackey_glass",
]
