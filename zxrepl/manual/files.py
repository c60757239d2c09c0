"""The files of the repository that are generated."""

from zxrepl.bridges.fx import manual as fx_manual
from zxrepl.manual.completions import completion_script
from zxrepl.manual.man import man_page
from zxrepl.manual.reference import reference


def generated_files() -> dict[str, str]:
    """Each one's path from the top of the repository, and its text."""
    return {
        "docs/reference.md": reference(),
        "man/zxrepl.1": man_page(),
        "completions/bash/zxrepl": completion_script("bash"),
        "completions/zsh/_zxrepl": completion_script("zsh"),
        "completions/fish/zxrepl.fish": completion_script("fish"),
        **fx_manual.generated_files(),
    }
