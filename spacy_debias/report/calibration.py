"""How a calibration was chosen, in words."""

from ..correction.search import StrengthBasis

STRENGTH_BASES = {
    StrengthBasis.TOO_FEW_TEXTS: (
        "Dev has too few texts with and without mentions to show a gap, so nothing is shifted."
    ),
    StrengthBasis.NO_GAP: (
        "Dev shows no clear gap between texts with and without mentions, so nothing is shifted."
    ),
    StrengthBasis.BALANCED: (
        "This strength makes the larger of the two gaps on dev smallest, allowing for noise."
    ),
    StrengthBasis.GIVEN: "You set this strength.",
}
