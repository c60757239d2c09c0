"""A little of zxdb's console: `[noun [index]]... [verb [args]]`. The wording of its output is made up."""

import sys

from fuchsia.standin import record
from fuchsia.standin.system import Error, text_of


class Console:
    def __init__(self, system):
        self.system = system
        self.thread = self.frame = None

    def run(self, line):
        words, system = line.split(), self.system
        if words in (["process"], ["pr"]):
            rows = [f"{each.ordinal} Running {each.koid} {each.name}" for each in system.attached()]
            return "\n".join(["  # State   Koid Name", *(f"{' ▶'[not n]} {row}" for n, row in enumerate(rows))])
        scope = system.attached()
        if words[:1] in (["process"], ["pr"]):
            scope, words = [each for each in scope if str(each.ordinal) == words[1]], words[2:]
            if not scope:
                raise Error("There is no such process.")
        threads = [thread for process in scope for thread in process.threads]
        match words:
            case ["ps"]:
                return "\n".join(f"p: {each.koid} {each.name}" for each in system.processes.values())
            case ["print", *expression]:
                text = " ".join(expression[expression[0] == "--" :])
                if expression[0].startswith("-") and expression[0] != "--":
                    raise Error(f'Unknown switch "{expression[0]}".')
                if not self.frame and not text.isdigit():
                    raise Error("There is no frame.")
                return text_of(system.evaluate(self.frame, text)) if self.frame else text
            case ["break" | "b", name]:
                made = {"id": next(system.ids), "name": name, "verified": True}
                system.breakpoints.setdefault("console", []).append(made)
                return f"Created Breakpoint {made['id']} @ {name}"
            case ["continue" | "c"]:
                system.resume(threads)
            case ["pause" | "pa"]:
                system.suspend(threads)
            case ["next" | "nexti" | "stepi" as verb] if self.thread and self.thread.stopped:
                system.step(self.thread, "stepIn" if verb == "stepi" else "next")
            case ["handle"] if scope:
                kinds = enumerate(["PORT", "CHANNEL", "CHANNEL"], 10)
                rows = [f"  {4 * n + 3}  ZX_OBJ_TYPE_{kind}  {scope[0].koid + n}" for n, kind in kinds]
                return "\n".join([f"handle of {scope[0].koid}:", *rows])
            case ["libs" | "sym-stat" | "aspace" | "handle" | "mem-read", *_] if scope:
                if words[0] == "sym-stat":
                    system.load_symbols(scope[0])
                return f"{' '.join(words)} of {scope[0].koid}"
            case ["quit" | "q" | "exit"]:
                record("violations", "quit")
                sys.exit()
            case _:
                raise Error(f'The string "{words[0]}" is not a valid verb.')
        return ""
