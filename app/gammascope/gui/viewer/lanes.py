"""What there is to draw: the recording's channels, with the results laid over them."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

import numpy as np

from gammacore.ecg.leads import is_ecg
from gammacore.events import Events
from gammacore.project.model import Recording, Result
from gammacore.results import Envelope, Trace
from gammacore.signals import BandChannel, Channel
from gammacore.values import Samples
from gammascope.gui.viewer.source import Source

Style = Literal["signal", "line", "dots", "crosses", "band", "member"]


@dataclass(eq=False)
class Layer:
    name: str
    source: Source
    style: Style
    colour: int = 0
    result: str = ""
    """The id of the result that it belongs to."""
    previous: Source | None = None
    """Drawn until `source` has data, so that a band does not flicker while a slider is dragged."""


@dataclass(eq=False)
class Lane:
    name: str
    unit: str
    ecg: bool = False
    layers: list[Layer] = field(default_factory=list)


class Lanes:
    """Rebuilt at each change of the document, keeping the sources that are still wanted and their data."""

    def __init__(self) -> None:
        self.lanes: list[Lane] = []
        self.events: list[Events] = []
        """Those that results found."""
        self._sources: dict[Hashable, Source] = {}
        self._retired: dict[Hashable, Source] = {}

    @property
    def layers(self) -> list[Layer]:
        return [layer for lane in self.lanes for layer in lane.layers]

    def rebuild(
        self, recording: Recording | None, results: tuple[Result, ...], members: Mapping[str, frozenset[str]]
    ) -> None:
        """`members` names, by result id, the single filters to draw inside its bands."""
        before = {
            (lane.name, layer.result, layer.style, layer.colour): layer
            for lane in self.lanes
            for layer in lane.layers
        }
        self._retired, self._sources = self._sources, {}
        self.lanes, self.events = [], []
        if recording:
            self._add_channels(recording)
            colours: dict[Hashable, int] = {}
            for result in results:
                if result.shown and not result.out_of_date(recording):
                    self._add_result(recording, result, members.get(result.id, frozenset()), colours)
        self._retired = {}
        for lane in self.lanes:
            for layer in lane.layers:
                if layer.style == "band" and (
                    old := before.get((lane.name, layer.result, "band", layer.colour))
                ):
                    layer.previous = old.source if old.source.near else old.previous

    def _add_channels(self, recording: Recording) -> None:
        for lead, channel in zip(recording.montage.leads, recording.record.channels, strict=True):
            if lead.shown:
                source = self._keep((recording.revision, recording.problem, lead.formula), channel)
                ecg = is_ecg(channel) or is_ecg(recording.source.channel(lead.source))
                self.lanes.append(Lane(lead.name, channel.unit, ecg, [Layer(lead.name, source, "signal")]))

    def _add_result(
        self, recording: Recording, result: Result, members: frozenset[str], colours: dict[Hashable, int]
    ) -> None:
        record, renamed = recording.under(result.montage), result.lanes(recording)
        for output in result.outputs:
            if isinstance(output, Events):
                self.events.append(output)
            if not isinstance(output, Trace | Envelope) or not output.shown:
                continue
            signal = output.channel(record) if isinstance(output, Trace) else output.band(record)
            if not (lane := self._lane(recording, renamed.get(output.lane, output.lane), signal.unit)):
                continue
            key = (recording.revision, recording.problem, result.montage, output)
            # A result has the same colours in each of its lanes.
            own = [layer for layer in lane.layers if layer.result == result.id and layer.style != "member"]
            colour = colours.setdefault((result.id, len(own)), len(colours))
            style: Style = output.style if isinstance(output, Trace) else "band"
            name = output.name
            if style == "band" and name.startswith(f"{output.lane} "):  # The key speaks for every lane.
                name = f"{name.removeprefix(output.lane).strip().capitalize()} band: {result.name}"
            lane.layers.append(Layer(name, self._keep(key, signal), style, colour, result.id))
            if isinstance(signal, BandChannel) and not any(layer.style == "band" for layer in own):
                for member in _members(signal, members):
                    source = self._keep((key, member.name), member)
                    lane.layers.append(Layer(member.name, source, "member", colour, result.id))

    def _lane(self, recording: Recording, name: str, unit: str) -> Lane | None:
        """The lane of that name, made if need be. None if it is a channel's and the channel is hidden."""
        if name not in [lane.name for lane in self.lanes] + [lead.name for lead in recording.montage.leads]:
            self.lanes.append(Lane(name, unit))
        return next((lane for lane in self.lanes if lane.name == name), None)

    def _keep(self, key: Hashable, signal: Channel | BandChannel) -> Source:
        source = self._sources[key] = self._sources.get(key) or self._retired.get(key) or Source(signal)
        source.signal = signal
        return source


def _members(band: BandChannel, names: frozenset[str]) -> Iterator[Channel]:
    """Those members, without designing their filters until a worker reads them."""
    designed = cache(lambda: {member.name: member for member in band.members()})
    for name in sorted(names):

        def read(start: int, stop: int, name: str = name) -> Samples:
            member = designed().get(name)
            return member.read(start, stop) if member else np.full(stop - start, np.nan)

        yield Channel(name, band.unit, band.fs, band.n_samples, read)
