import re

import pytest
from support.driver import ROOT

from zxrepl.config import Config, config_path, load
from zxrepl.language.errors import Failure

SAMPLE = 'theme = "light"  # café\ncontext_lines = 5\n\n[aliases]\nba = "stack --all"\n'


@pytest.fixture
def loaded(tmp_path):
    def write_and_load(content):
        path = tmp_path / "config.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(str(path))

    return write_and_load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_it_reads_however_an_editor_saved_it(loaded, encoding, line_end):
    config = loaded(SAMPLE.replace("\n", line_end).encode(encoding))
    assert config == Config(theme="light", context_lines=5, aliases={"ba": "stack --all"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n\ntheme = dark", "line 3: Invalid value."),
        ('theme = "dark', "line 1: Unterminated string"),
        ('sticky = true\ntheme = "dark\n', "line 2: Illegal character"),
        ("sticky = true\n\n[aliases", "line 3: Expected ']'"),
        ('# a\ntheme = "monokai"', 'line 2: `theme` must be "auto", "dark", "light" or "none".'),
        ("sticky = 1", "line 1: `sticky` must be true or false."),
        ("\ncontext_lines = true", "line 2: `context_lines` must be a whole number."),
        ("context_lines = -1", "line 1: `context_lines` must not be negative."),
        ("\n\ncontext-lines = 1", "line 3: `context-lines` is not a setting. Did you mean `context_lines`?"),
        ('[aliases]\nok = "next"\nn = "step"', "line 3: `aliases.n` is a command already."),
        ('[aliases]\n"a b" = "step"', "line 2: `aliases.a b` must be one word."),
        ('[aliases]\nx1 = ""', "line 2: `aliases.x1` must stand for a command."),
        ('[aliases]\ntheme = "dark"', "line 2: `aliases.theme` must stand for a command. Settings go above"),
        ('[adapters.rb]\nfiles = [\n "*.rb",\n]\ncommand = [\n "rdbg",\n 1]', "line 5: `adapters.rb.command` must be"),
        (b"sticky = true\n# caf\xe9", "line 2: byte 0xe9 is not UTF-8 text."),
    ],
)
def test_a_mistake_is_named_with_its_line(loaded, content, message):
    with pytest.raises(Failure) as caught:
        loaded(content)
    assert caught.value.code == "bad_file"
    assert message in f"{caught.value.message} {caught.value.hint}"


def test_where_it_is_and_that_it_may_be_missing(tmp_path):
    assert config_path({"HOME": "/h"}) == "/h/.config/zxrepl/config.toml"
    assert config_path({"HOME": "/h", "XDG_CONFIG_HOME": "/x"}) == "/x/zxrepl/config.toml"
    assert config_path({"XDG_CONFIG_HOME": "/x", "ZXREPL_CONFIG": "/c.toml"}) == "/c.toml"
    assert load(str(tmp_path / "none.toml")) == Config()


def test_the_documented_file_names_every_setting_with_its_default(loaded):
    text = re.search(r"```toml\n(.*?)```", (ROOT / "docs" / "config.md").read_text(), re.DOTALL)[1]
    assert loaded(text) == Config()
    assert [name for name in Config.__annotations__ if not re.search(rf"(?m)^(# )?\[?{name}\b", text)] == []
