"""Thresholds, and the verdict of an interval against one."""

from enum import StrEnum
from typing import Any, NamedTuple, Self

from gammacore.domains import Choice, Number
from gammacore.ecg.leads import standard_lead
from gammacore.ecg.measurements import Quantity
from gammacore.settings import Settings, setting

_GROUPS = {"men-from-40": "Men from 40", "men-under-40": "Men under 40", "women": "Women"}
_ST_V2_V3_MV = {"men-from-40": 0.2, "men-under-40": 0.25, "women": 0.15}
_CORNELL_MV = {"men-from-40": 2.8, "men-under-40": 2.8, "women": 2.0}


class Verdict(StrEnum):
    BELOW = "below"
    DEPENDS = "depends on the filter"
    ABOVE = "above"


class Judgement(NamedTuple):
    criterion: str
    threshold_mv: float
    verdict: Verdict

    @classmethod
    def of(cls, criterion: str, threshold_mv: float, lower: float, upper: float) -> Self:
        """A value equal to the threshold meets it, and so counts as above."""
        if lower >= threshold_mv:
            return cls(criterion, threshold_mv, Verdict.ABOVE)
        return cls(criterion, threshold_mv, Verdict.BELOW if upper < threshold_mv else Verdict.DEPENDS)


def _threshold(label: str, default: float | None, help: str, **details: Any) -> Any:
    return setting(label, Number(0, 100, exclusive=True), default=default, unit="mV", help=help, **details)


class Thresholds(Settings):
    """The defaults are common textbook values. Check them against the guideline that you follow."""

    title = "Thresholds"

    group: str = setting(
        "Thresholds for",
        Choice(_GROUPS),
        default="men-from-40",
        help="Sets the thresholds that differ by sex and age. It is never read from the recording.",
    )
    st_elevation_mv: float = _threshold("ST elevation", 0.1, "In every lead but V2 and V3.")
    st_elevation_v2_v3_mv: float | None = _threshold(
        "ST elevation, V2–V3",
        None,
        "Usually 0.2 for men from 40, 0.25 for younger men and 0.15 for women.",
        blank="by group",
    )
    st_depression_mv: float = _threshold("ST depression", 0.1, "The depth below the baseline, in any lead.")
    sokolow_lyon_mv: float = _threshold("Sokolow-Lyon", 3.5, "For S in V1 plus the larger R of V5 and V6.")
    cornell_mv: float | None = _threshold(
        "Cornell", None, "For R in aVL plus S in V3. Usually 2.8 for men and 2 for women.", blank="by group"
    )
    r_mv: float | None = _threshold("R amplitude", None, "For the R wave of any lead.", blank="none")
    s_mv: float | None = _threshold("S amplitude", None, "For the S wave of any lead.", blank="none")

    def judge(self, quantity: Quantity, lead: str, lower: float, upper: float) -> Judgement | None:
        """An ST level is judged as elevation or as depression, whichever comes nearer to being met."""
        if quantity in (Quantity.ST_J, Quantity.ST_J60):
            elevation = self.st_elevation_mv
            if standard_lead(lead) in ("V2", "V3"):
                elevation = self.st_elevation_v2_v3_mv or _ST_V2_V3_MV[self.group]
            raised = Judgement.of("ST elevation", elevation, lower, upper)
            lowered = Judgement.of("ST depression", self.st_depression_mv, -upper, -lower)
            if raised.verdict == lowered.verdict:
                return raised if lower + upper >= 0 else lowered
            return raised if lowered.verdict == Verdict.BELOW else lowered
        threshold = {
            Quantity.R: self.r_mv,
            Quantity.S: self.s_mv,
            Quantity.SOKOLOW_LYON: self.sokolow_lyon_mv,
            Quantity.CORNELL: self.cornell_mv or _CORNELL_MV[self.group],
        }[quantity]
        return Judgement.of(str(quantity), threshold, lower, upper) if threshold else None

    def describe(self) -> str:
        edited = ", edited" if self.changes().keys() - {"group"} else ""
        return f"Thresholds for {_GROUPS[self.group].lower()}{edited}"
