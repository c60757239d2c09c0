"""The command table: each command declared once, for the parser, help, the schema, completion and the manual."""

from zxrepl.language.spec import Command
from zxrepl.language.table import breaking, looking, machine, past, running, session

TOPICS: dict[str, tuple[Command, ...]] = {
    "Starting and ending": running.STARTING,
    "Moving": running.MOVING,
    "Breakpoints": breaking.COMMANDS,
    "Threads and frames": looking.PLACES,
    "Values": looking.VALUES,
    "Input, output and events": session.STREAMS,
    "Looking back, and reproducers": past.COMMANDS,
    "Machine level": machine.COMMANDS,
    "The session": session.COMMANDS,
}

COMMANDS: dict[str, Command] = {command.name: command for topic in TOPICS.values() for command in topic}
BY_WORD: dict[str, Command] = {
    word: command for command in COMMANDS.values() for word in (command.name, *command.aliases)
}
# The first words of two-word commands.
GROUPS = frozenset(name.split()[0] for name in COMMANDS if " " in name)
