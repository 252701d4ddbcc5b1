"""The gains of red, green and blue that make a light neutral."""

import numpy as np

from lfsr_cli.lytro.metadata import FrameInfo

# The logarithms of the gains are linear in the reciprocal of the temperature, by Wien's law. The slopes, for each
# mired, are the mean of those in the metadata of three Illum cameras.
_SLOPES = np.array([-0.0023, 0.0, 0.003])
_COMMON_LIGHT = (2500, 10_000)
_MOST_TINT = 0.1  # Real lights lie this near to the colour of some temperature, as a logarithm. A lawn does not.
_BRIGHTNESS_POWER = 4  # Bright things are more often neutral than dark ones, so they count for more.


def gains_for_temperature(kelvin: float, info: FrameInfo) -> np.ndarray:
    """Gives them with green at 1."""
    return np.multiply(info.known_light.gains, np.exp(_SLOPES * _mireds_from_known(kelvin, info)))


def gains_for_scene(colours: np.ndarray, info: FrameInfo) -> np.ndarray:
    """Takes the sensor's colours (N, 3), and gives the gains for the common light that makes them greyest."""
    light = np.mean(colours.clip(1e-4) ** _BRIGHTNESS_POWER, 0) ** (1 / _BRIGHTNESS_POWER)
    change = np.log(light[1] / light / info.known_light.gains)
    warmest, coolest = (_mireds_from_known(kelvin, info) for kelvin in _COMMON_LIGHT)
    for_temperature = _SLOPES * np.clip(change @ _SLOPES / (_SLOPES @ _SLOPES), coolest, warmest)
    tint = (change - for_temperature).clip(-_MOST_TINT, _MOST_TINT)
    return np.multiply(info.known_light.gains, np.exp(for_temperature + tint))


def _mireds_from_known(kelvin: float, info: FrameInfo) -> float:
    return 1e6 / kelvin - 1e6 / info.known_light.kelvin
