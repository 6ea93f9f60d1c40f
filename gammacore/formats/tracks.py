"""Gathering the events that a reader finds one by one."""

from collections.abc import Sequence

from gammacore.events import Event, Events


def track_of(events: Sequence[Event], name: str = "annotations", channel: str = "") -> Events:
    onsets_s, durations_s, labels, notes = zip(*events, strict=True) if events else ((),) * 4
    return Events.of(name, onsets_s, labels, durations_s, notes, channel)
