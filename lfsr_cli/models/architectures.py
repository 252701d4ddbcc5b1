"""The networks that lfsr defines, by the names that training recipes give them."""

from lfsr_cli.models.m2mt.network import M2MT
from lfsr_cli.models.network import BuiltInNetwork
from lfsr_cli.models.spbp.network import SPBP
from lfsr_cli.models.still.network import Still

ARCHITECTURES: dict[str, type[BuiltInNetwork]] = {"m2mt": M2MT, "spbp": SPBP, "still": Still}
