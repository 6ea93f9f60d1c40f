"""Voltage units as files spell them."""

_MILLIVOLTS_PER = {
    spelling: scale
    for scale, spellings in {
        1e3: "v volt volts",
        1.0: "mv millivolt millivolts",
        1e-3: "uv μv microvolt microvolts",
        1e-6: "nv nanovolt nanovolts",
    }.items()
    for spelling in spellings.split()
}


def millivolts_per(unit: str) -> float | None:
    """The size of a unit in millivolts, or None if it is not a known voltage."""
    return _MILLIVOLTS_PER.get(unit.strip().casefold())  # Case folding turns the micro sign into μ.
