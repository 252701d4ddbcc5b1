"""The options of every command that runs as a batch."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from lfsr_cli.options import Option, Options, Overwrite, Recursive, Text, Value


class _Shard(Value):
    metavar = "I/N"

    def parse(self, given: Any) -> str:
        match = re.fullmatch(r"(\d+)/([1-9]\d*)", given)
        if not match or int(match[1]) > int(match[2]):
            raise ValueError
        return given

    def expected(self) -> str:
        return "I/N with I from 1 to N, or from 0 to N - 1"


@dataclass(frozen=True, kw_only=True)
class BatchOptions(Options):
    heading = "Batches"

    recursive: Recursive = False
    update: Annotated[
        bool, Option("Make again the outputs whose input or settings have changed, and leave the rest.")
    ] = False
    overwrite: Overwrite = False
    dry_run: Annotated[bool, Option("List what would be done, and write nothing.")] = False
    shard: Annotated[
        str | None,
        Option("Split the inputs into N parts, and do only part I, which may count from 0 or from 1.", _Shard()),
    ] = None
    cluster: Annotated[
        str | None, Option("Send the inputs to the workers of the Dask scheduler at this address.", Text("ADDRESS"))
    ] = None

    @property
    def share(self) -> slice:
        """Picks this shard's part of a list of jobs."""
        index, count = map(int, (self.shard or "1/1").split("/"))
        return slice((index - 1) % count, None, count)
