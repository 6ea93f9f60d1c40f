"""The registry of analyses. Importing it makes every saved setting and result readable."""

from gammacore.analyses.apply import Applying
from gammacore.analyses.base import Analysis
from gammacore.analyses.beats import BeatDetection
from gammacore.analyses.envelope import Filtering
from gammacore.analyses.fit import Fitting
from gammacore.analyses.measure import Measuring
from gammacore.analyses.spectrum import Spectrum

ANALYSES: dict[str, type[Analysis]] = {
    analysis.command: analysis
    for analysis in (Filtering, Fitting, Applying, BeatDetection, Measuring, Spectrum)
}
