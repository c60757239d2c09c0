"""From what `launch` was given to the words that follow `java`."""

import contextlib
import os
import re
import shutil
import struct
from pathlib import Path

from zxrepl.adapters.base import Target
from zxrepl.adapters.building import run_builder
from zxrepl.adapters.java.sources import SourceFile
from zxrepl.language.errors import Failure

INSTALL = "a JDK, such as with `apt install default-jdk` or `brew install openjdk`"
_CLASS_NAME = re.compile(r"[\w$]+(\.[\w$]+)*")
_TEXT, _CLASS, _LONG, _DOUBLE = 1, 7, 5, 6
_CONSTANT_BYTES = {_LONG: 8, _DOUBLE: 8, _CLASS: 2, 8: 2, 15: 3, 16: 2, 19: 2, 20: 2}  # The others have four.


def find_tool(name: str, env: dict[str, str]) -> str | None:
    home = [os.path.join(env["JAVA_HOME"], "bin")] if env.get("JAVA_HOME") else []
    return shutil.which(name, path=os.pathsep.join([*home, env.get("PATH", os.defpath)]))


async def subject(target: Target, directory: str) -> list[str]:
    """Any compiled classes go in `directory`."""
    program, class_path = target.program or "", list(target.options.get("class_path", []))
    if program.endswith(".jar"):
        if class_path:
            raise Failure("usage", "Java ignores a class path when it runs a jar.", "Name the main class instead.")
        return ["-jar", program]
    if program.endswith(".java"):
        name = await _compile(target, class_path, directory)
        class_path.insert(0, directory)
    elif program.endswith(".class"):
        name = _declared_name(Path(program))
        class_path.insert(0, str(Path(program).parents[name.count(".")]))
    elif options := _script_options(program):
        return [*_class_path_option(class_path), *options, program]
    else:
        name = target.argv0 or ""
        if not _CLASS_NAME.fullmatch(name) or name.endswith((".java", ".jar", ".class")):
            raise Failure("not_found", f"There is no program {name}.", "Give a .java, .class or .jar file, or a class.")
    return [*_class_path_option(class_path), name]


def _class_path_option(class_path: list[str]) -> list[str]:
    return ["-cp", os.pathsep.join(class_path)] if class_path else []


def _script_options(program: str) -> list[str]:
    """What follows `java` in its `#!` line, such as `--source 17`."""
    with contextlib.suppress(OSError), open(program, errors="replace") as file:
        if found := re.match(r"#!.*?\bjava\s(.*)", file.readline(256)):
            return found[1].split()
    return []


async def _compile(target: Target, class_path: list[str], directory: str) -> str:
    """Returns the main class. `java FILE.java` would compile too, but without the names of local variables."""
    assert target.program
    javac, file = find_tool("javac", target.caller_env), SourceFile(target.program)
    if not javac:
        raise Failure(
            "launch_failed", f"{target.argv0} must be compiled, and there is no `javac`.", f"Install {INSTALL}."
        )
    os.mkdir(directory)
    libraries = os.pathsep.join(class_path) or target.env.get("CLASSPATH") or directory
    paths = ["-d", directory, "-cp", libraries, "-sourcepath", file.root]
    quickly = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]
    await run_builder([javac, "-g", "-encoding", file.encoding, *quickly, *paths, target.program], target.cwd, target)
    package, stem = Path(directory, *file.package.split(".")), Path(target.program).stem
    first = re.search(r"\b(?:class|interface|enum|record)\s+([\w$]+)", file.code)
    name = first[1] if first and not (package / f"{stem}.class").exists() else stem
    return f"{file.package}.{name}".lstrip(".")


def _declared_name(class_file: Path) -> str:
    data, position, constants = class_file.read_bytes(), 10, [b""]

    def number_at(where: bytes, offset: int) -> int:
        return int(struct.unpack_from(">H", where, offset)[0])

    try:
        while len(constants) < number_at(data, 8):
            tag = data[position]
            size = 2 + number_at(data, position + 1) if tag == _TEXT else _CONSTANT_BYTES.get(tag, 4)
            constants += [data[position + 1 : position + 1 + size]] * (2 if tag in (_LONG, _DOUBLE) else 1)
            position += 1 + size
        name = constants[number_at(constants[number_at(data, position + 2)], 0)][2:].decode().replace("/", ".")
        class_file.parents[name.count(".")]
    except (IndexError, struct.error, UnicodeDecodeError):
        raise Failure("bad_file", f"{class_file} is not a class file in the directory of its package.") from None
    return name
