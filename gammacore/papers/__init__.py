"""The experiments of the two papers, and two that show where the SVM earns its keep."""

from gammacore.papers.base import Experiment
from gammacore.papers.equalisation import EqualisationExperiment
from gammacore.papers.imprecise_ecg import ImpreciseEcgExperiment
from gammacore.papers.outliers import OutlierExperiment
from gammacore.papers.prediction import MackeyGlassExperiment
from gammacore.papers.training_size import TrainingSizeExperiment

EXPERIMENTS: tuple[type[Experiment], ...] = (
    MackeyGlassExperiment,
    EqualisationExperiment,
    ImpreciseEcgExperiment,
    OutlierExperiment,
    TrainingSizeExperiment,
)

__all__ = [
    "EXPERIMENTS",
    "EqualisationExperiment",
    "Experiment",
    "ImpreciseEcgExperiment",
    "MackeyGlassExperiment",
    "OutlierExperiment",
    "TrainingSizeExperiment",
]
