"""Lays out a command's `--help`, with the everyday options first and the rest under headings."""

from typing import Any

from typer.core import TyperCommand

EVERYDAY = "Everyday options"
MESSAGES = "Messages"


class SectionedCommand(TyperCommand):
    """Each option names its heading as its `rich_help_panel`. Rich itself is not used, since it is slow to import."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [each for each in self.params if each.param_type_name == "argument"]
        names = [f"{each.metavar}{'' if each.nargs == 1 else '...'}" for each in arguments]
        given = [name if each.required else f"[{name}]" for each, name in zip(arguments, names, strict=True)]
        needed = [f"-o {each.metavar}" for each in self.params if each.name == "out" and each.required]
        return [*given, *needed, "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Input": [], EVERYDAY: []}
        parameter: Any
        for parameter in self.get_params(ctx):
            if parameter.param_type_name == "argument":
                sections["Input"].append((parameter.metavar, parameter.help))
            else:
                heading = getattr(parameter, "rich_help_panel", None)
                heading = heading or (MESSAGES if parameter.name == "help" else EVERYDAY)
                sections.setdefault(heading, []).append(parameter.get_help_record(ctx))
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records, col_max=24)
