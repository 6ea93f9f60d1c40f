"""What a study does to each file."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from gammacore.analyses.base import Analysis
from gammacore.errors import InputError
from gammacore.formats import ReadOptions
from gammacore.project.model import Project
from gammacore.project.montage import Lead, Montage
from gammacore.signals import Record, distinct
from gammacore.values import Value


class RecipeStep(Value):
    name: str
    analysis: Analysis
    leads: tuple[Lead, ...] = ()
    """The renamed, inverted and derived channels that it needs. They are made from each file's own."""


class Recipe(Value):
    steps: tuple[RecipeStep, ...]
    options: ReadOptions = ReadOptions()
    """Answers for the files that leave something unsaid, such as their rate."""

    @classmethod
    def of(cls, source: Project | Iterable[Analysis]) -> Self:
        """Some analyses, or those behind a project's results. One that is repeated is run once.

        The answers that the project's recordings needed in order to be read are kept, if they all agree.
        """
        names: dict[tuple[Analysis, tuple[Lead, ...]], str] = {}
        options = None
        if isinstance(source, Project):
            answers = {each.options for each in source.recordings if source.results_of(each)}
            options = answers.pop() if len(answers) == 1 else None
            for result in source.results:
                leads = tuple(lead.replace(shown=True) for lead in result.montage.leads if lead.edited)
                names.setdefault((result.analysis, leads), result.name)
        else:
            names = {(analysis, ()): analysis.label() for analysis in source}
        if not names:
            raise InputError("The recipe has no results to repeat. Run an analysis in that project first.")
        return cls(
            steps=tuple(
                RecipeStep(name=name, analysis=analysis.for_study(), leads=leads)
                for (analysis, leads), name in zip(names, distinct(names.values()), strict=True)
            ),
            options=options if isinstance(options, ReadOptions) else ReadOptions(),
        )


def montage_for(record: Record, leads: Iterable[Lead]) -> Montage:
    """The record's own channels, and those of `leads` that can be made from them."""
    montage = {lead.name: lead for lead in Montage.of(record).leads}
    made = {}
    for lead in leads:
        with suppress(InputError):  # An analysis that needs the lead then says that it is missing.
            lead.channel(record)
            made[lead.name] = lead.replace(source=record.channel(lead.source).name)
            if not lead.minus:
                montage.pop(made[lead.name].source, None)
    return Montage(leads=tuple((montage | made).values()))
