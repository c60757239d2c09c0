"""Finding a class's source file, and reading in one what the JVM cannot tell before the class is loaded."""

import glob
import os
import re

from zxrepl.adapters.java.mirror import Type

_PACKAGE = re.compile(r"^\s*package\s+([\w.]+)\s*;", re.MULTILINE)
_COMMENT_OR_TEXT = re.compile(r'""".*?"""|"(?:[^"\\\n]|\\.)*"|\'(?:[^\'\\\n]|\\.)*\'|(//[^\n]*|/\*.*?\*/)', re.DOTALL)
_NO_CODE = re.compile(
    r"""\s*( | @[\w.]+(\(.*\))? | \{ | (\}\s*)?(else|try|do|finally)\s*\{? | (case\b[^:>]*|default\s*):
    | (?!(else|do|return|throw|break|continue|assert|yield)\b)[\w.]+(<[\w.<>\[\]?,\s]*>)?(\[\])*\s+\w+(,\s*\w+)*;
    | (?!(else|return|new|throw)\b)([\w.<>\[\]?,@]+\s+)+(?!(if|while|for|switch|catch|synchronized|try)\b)\w+
      \s*\([^=;]*\)(\s*throws\s[\w.,\s]+)?\s*\{? )\s*""",
    re.VERBOSE,
)
_USUAL_ROOTS = ("", "src", "src/*/java", "*/src/*/java", "*/*/src/*/java")


class SourceFile:
    def __init__(self, path: str) -> None:
        try:
            with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
                text = file.read()
        except OSError:
            text = ""
        self.encoding = "ISO-8859-1" if re.search("[\udc80-\udcff]", text) else "UTF-8"
        self.code = _COMMENT_OR_TEXT.sub(lambda found: "\n" * found[0].count("\n") if found[1] else found[0], text)
        self.package = found[1] if (found := _PACKAGE.search(self.code)) else ""
        self.root = os.path.dirname(path).removesuffix(f"/{self.package.replace('.', '/')}")

    def line_with_code(self, line: int) -> int:
        """The first from `line` on that is no comment, annotation, heading or bare declaration."""
        following = enumerate(self.code.split("\n")[line - 1 :], line)
        return next((number for number, text in following if not _NO_CODE.fullmatch(text)), line)


def package_of(class_name: str) -> str:
    return class_name.rpartition(".")[0]


class Sources:
    def __init__(self, near: list[str]) -> None:
        patterns = (os.path.join(glob.escape(directory), usual) for directory in near for usual in _USUAL_ROOTS)
        self.roots = list(dict.fromkeys(os.path.normpath(root) for pattern in patterns for root in glob.glob(pattern)))
        self._paths: dict[tuple[str, str], str | None] = {}

    def learn(self, path: str) -> SourceFile:
        """Take note of a file that the user has named."""
        file = SourceFile(path)
        if file.root not in self.roots:
            self.roots.append(file.root)
            self._paths = {key: known for key, known in self._paths.items() if known}
        self._paths[file.package, os.path.basename(path)] = path
        return file

    def path_of(self, kind: Type) -> str | None:
        if not kind.source_file:
            return None
        key = package_of(kind.name), kind.source_file
        if key not in self._paths:
            candidates = (os.path.join(root, *key[0].split("."), key[1]) for root in self.roots)
            self._paths[key] = next(filter(os.path.isfile, candidates), None)
        return self._paths[key]
