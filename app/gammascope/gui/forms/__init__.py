"""Forms that are generated from the descriptions of settings."""

from gammascope.gui.forms.form import SettingsForm

__all__ = ["SettingsForm"]
