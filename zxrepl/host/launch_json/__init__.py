"""`launch --config NAME`: from a configuration in .vscode/launch.json to the arguments of `launch` or `attach`.

Naming a configuration runs its program. Whatever else the file would have run (a task, a debugger of its own choosing,
commands for the debugger) is not run, and like all that has no effect here, is named in the first report.
"""

import os

from zxrepl.dap.framing import Json
from zxrepl.host.launch_json import debuggers, files
from zxrepl.host.launch_json.configuration import Configuration
from zxrepl.host.launch_json.variables import Variables

_ADDED_TO = ("args", "variables", "settings")


def with_configuration(given: Json, env: dict[str, str]) -> Json:
    """What was typed wins over the file. Its words are further arguments, after the first if that is `${file}`."""
    path = files.find(given["caller"])
    document = files.read_object(path)
    workspace = os.path.dirname(os.path.dirname(path))
    words = [given["program"], *given.get("args", [])] if given.get("program") else given.get("args", [])
    file = os.path.normpath(os.path.join(given["caller"], words[0])) if words else None
    variables = Variables(workspace, file, env, document.get("inputs"))
    configuration = Configuration(files.choose(document, given["config"], path), variables, path)
    found = debuggers.translate(configuration, given.get("adapter"))

    typed = {key: value for key, value in given.items() if key not in ("request", "program", "config")}
    typed["args"] = words[variables.has_used_file :]
    merged = found | typed | {key: [*found.get(key, []), *typed.get(key, [])] for key in _ADDED_TO}
    return merged | {"notes": configuration.notes()}
