"""What a shell should offer where, in terms that suit any shell."""

from typing import Literal

from zxrepl.language import options
from zxrepl.language.spec import Command, Kind, Parameter
from zxrepl.language.table import COMMANDS, GROUPS

Offer = Literal["files", "directories", "reproducers", "sessions", "shells", "adapters", "commands", "line", "nothing"]

SHELLS = ("bash", "zsh", "fish")
# The shell cannot ask the registry, which is the daemon's. A test holds the two lists together.
ADAPTERS = ("debugpy", "lldb", "gdb", "delve", "node", "java", "zxdb")
# A sed script that turns `zxrepl --json -c sessions`, cut at each `{`, into names.
SESSION_NAMES = r's/^"name":"\([^"]*\)".*/\1/p'

_BY_FLAG: dict[str, Offer] = {"-c": "line", "--session": "sessions", "--completion": "shells"}
_BY_KIND: dict[Kind, Offer] = {
    Kind.PATH: "files",
    Kind.LOCATION: "files",
    Kind.DIRECTORY: "directories",
    Kind.REPRODUCER: "reproducers",
    Kind.ADAPTER: "adapters",
    Kind.COMMAND: "commands",
}


def offer_for(parameter: Parameter) -> Offer:
    return _BY_FLAG.get(parameter.label) or _BY_KIND.get(parameter.kind, "nothing")


def options_of(command: Command) -> list[Parameter]:
    return [each for each in (*command.parameters, *command.common) if each.label.startswith("-")]


def operand_of(command: Command) -> Offer:
    return next((offer_for(each) for each in command.parameters if not each.flags), "nothing")


def program_options() -> list[Parameter]:
    """Those of `zxrepl` itself, and those that it passes to `launch`."""
    own = {each.label for each in options.OPTIONS}
    return [*options.OPTIONS, *(each for each in options_of(COMMANDS["launch"]) if each.label not in own)]


def first_words() -> dict[str, str]:
    """What a line can begin with, and what each does."""
    words = {name: command.summary for name, command in COMMANDS.items() if " " not in name}
    return words | {group: f"{', '.join(second_words(group)).capitalize()}." for group in sorted(GROUPS)}


def second_words(group: str) -> dict[str, str]:
    return {name.split()[1]: command.summary for name, command in COMMANDS.items() if name.startswith(f"{group} ")}


def brief(help: str) -> str:
    """The first sentence, as a menu shows it."""
    return help.replace("`", "").partition(". ")[0].removesuffix(".")
