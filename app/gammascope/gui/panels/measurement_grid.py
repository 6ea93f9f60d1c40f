"""Intervals and verdicts at a glance: the voltage criteria, then a row for each lead."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from gammacore.analyses.measure_outputs import Finding
from gammacore.ecg.measurements import PER_LEAD
from gammacore.ecg.thresholds import Verdict
from gammascope.gui.plots.table import make_compact
from gammascope.gui.text import rich_text
from gammascope.gui.theme import theme, translucent

_WORDS: dict[str, str] = {Verdict.BELOW: "below", Verdict.DEPENDS: "◆ depends", Verdict.ABOVE: "▲ above"}


class MeasurementGrid(QTableWidget):
    picked = Signal()

    def __init__(self) -> None:
        super().__init__(0, 1 + len(PER_LEAD))
        make_compact(self)
        self.setAccessibleName("Measurements")
        self.setHorizontalHeaderLabels(["mV", *PER_LEAD])
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectItems)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self._findings: dict[tuple[int, int], Finding] = {}
        self.currentCellChanged.connect(self.picked)

    @property
    def finding(self) -> Finding | None:
        """The one under the cursor."""
        return self._findings.get((self.currentRow(), max(self.currentColumn(), 1)))

    def event(self, event: QEvent) -> bool:
        """Keep the arrows, which would otherwise step through the recording."""
        sideways = isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right)
        if sideways and event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)

    def set_findings(self, findings: list[Finding]) -> None:
        """The cursor stays on its finding, or else goes to the first that depends on the filter."""
        wanted = self.finding[:2] if self.finding else None
        # Criteria lead, where they are seen without scrolling, unless they could not be measured.
        findings = sorted(findings, key=lambda each: 1 if each.lead else 2 if each.problem else 0)
        rows = list(dict.fromkeys((each.lead, "" if each.lead else each.quantity) for each in findings))
        self._findings = {}
        self.clearSpans()
        self.setRowCount(0)
        self.setRowCount(len(rows))
        for each in findings:
            row = rows.index((each.lead, "" if each.lead else each.quantity))
            column = 1 + PER_LEAD.index(each.quantity) if each.lead and not each.problem else 1
            if (row, column) not in self._findings:
                self._put(row, column, each)
        if self._findings:
            row, column = max(
                self._findings,
                key=lambda at: (
                    self._findings[at][:2] == wanted,
                    self._findings[at].verdict == Verdict.DEPENDS,
                ),
            )
            self.setCurrentCell(row, column)

    def _put(self, row: int, column: int, finding: Finding) -> None:
        self._findings[row, column] = finding
        wide = bool(finding.problem or not finding.lead)
        if wide:
            self.setSpan(row, 1, 1, len(PER_LEAD))
        if finding.problem:
            text = f"Not measured: {finding.problem}"
        else:
            text = f"{_interval(finding)}  {_WORDS.get(finding.verdict, '')}"
            if wide:
                text += f" (threshold {finding.threshold_mv:g})"
        item = QTableWidgetItem(text)
        item.setToolTip(rich_text(explanation(finding)))
        if finding.verdict in (Verdict.DEPENDS, Verdict.ABOVE):
            item.setBackground(
                QColor(theme().notice)
                if finding.verdict == Verdict.DEPENDS
                else translucent(theme().error, 0.25)
            )
        self.setItem(row, 0, QTableWidgetItem(finding.lead or finding.quantity))
        self.setItem(row, column, item)


def explanation(finding: Finding) -> str:
    """The threshold, and the filters at the two ends."""
    name = f"{finding.quantity} in {finding.lead}" if finding.lead else finding.quantity
    if finding.problem:
        return f"{name} was not measured: {finding.problem}."
    threshold = f"; threshold {finding.threshold_mv:g}" if finding.verdict else ""
    if finding.criterion not in ("", finding.quantity):
        threshold += f" of {finding.criterion.removeprefix('ST ')}"
    return (
        f"{name}: unfiltered {_number(finding.unfiltered_mv)}{threshold}. "
        f"Lowest: {finding.lowest_with}. Highest: {finding.highest_with}."
    )


def _interval(finding: Finding) -> str:
    return f"{_number(finding.lower_mv)} to {_number(finding.upper_mv)}"


def _number(value_mv: float | None) -> str:
    return f"{value_mv:z.3f}".replace("-", "−")
