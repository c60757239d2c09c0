"""The line that is being typed and the status bar, kept below everything else that is shown.

One prompt_toolkit application lasts the whole session. What is to be shown waits until its next repaint, which wipes
the prompt, writes, and draws the prompt again, so a half-typed line is never broken. Nothing asks the terminal where
its cursor is: that would cost a round trip for every repaint.
"""

import asyncio
import contextlib
import os
import sys
from collections.abc import AsyncIterator, Iterable

from prompt_toolkit.application import Application, in_terminal
from prompt_toolkit.application.current import set_app
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory, ConditionalAutoSuggest
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import Completer, ConditionalCompleter
from prompt_toolkit.enums import DEFAULT_BUFFER, EditingMode
from prompt_toolkit.filters import Condition, has_completions, vi_navigation_mode
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.layout import ConditionalContainer, Dimension, Float, FloatContainer, HSplit, Layout, Window
from prompt_toolkit.layout.controls import BufferControl, FormattedTextControl
from prompt_toolkit.layout.menus import CompletionsMenu
from prompt_toolkit.layout.processors import (
    AppendAutoSuggestion,
    BeforeInput,
    ConditionalProcessor,
    HighlightIncrementalSearchProcessor,
    PasswordProcessor,
)
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.widgets import SearchToolbar
from rich.text import Text

from zxrepl.config import Config
from zxrepl.render.text import join, muted, plain
from zxrepl.render.theme import AS_ASCII, Painter
from zxrepl.repl.highlighting import LineLexer, fragments, highlighted, toolkit_style
from zxrepl.repl.history import PrivateHistory, history_path
from zxrepl.repl.keys import key_bindings
from zxrepl.repl.screen import PROMPT, Listener, Screen
from zxrepl.repl.status import Status

_MENU_ROWS = 8
_MOST_UNWRITTEN = 1 << 16
_CONTINUATION = "  · "
# From the first column on. tmux takes a plain `\x1b[J` in the top corner for `clear`, and saves the status bar.
_ERASE_DOWN = "\x1b[K\x1b[C\x1b[J\r"
# Terminals that know these show a repaint all at once, with no flicker. The rest ignore them.
_BEGIN_UPDATE, _END_UPDATE = "\x1b[?2026h", "\x1b[?2026l"


class Terminal(Screen):
    def __init__(self, status: Status, listener: Listener, config: Config, completer: Completer) -> None:
        super().__init__(status)
        self._aliases = config.aliases
        self._paint = Painter(config.theme, styled=True)
        self._unwritten = ""
        self._is_updating = False
        self._has_repainted = False
        self._written = asyncio.Event()
        is_command = Condition(lambda: not status.takes_input)
        self._buffer = Buffer(
            name=DEFAULT_BUFFER,
            completer=ConditionalCompleter(completer, is_command),
            auto_suggest=ConditionalAutoSuggest(AutoSuggestFromHistory(), is_command),
            history=PrivateHistory(history_path()),
            enable_history_search=True,
        )
        self._app: Application[None] = Application(
            self._layout(),
            style=toolkit_style(config.theme),
            key_bindings=key_bindings(self._buffer, status, listener),
            editing_mode=EditingMode.VI if config.keys == "vi" else EditingMode.EMACS,
            color_depth=ColorDepth.DEPTH_8_BIT,
            reverse_vi_search_direction=True,
            erase_when_done=True,
            max_render_postpone_time=None,
            terminal_size_polling_interval=None,
            before_render=self._write_above,
            after_render=self._end_update,
            output=_Output.from_pty(sys.stdout, term=os.environ.get("TERM"), enable_bell=False),
        )
        self._app.ttimeoutlen = 0.05  # How long a lone Escape waits, in case it begins a key's sequence.

    def _layout(self) -> Layout:
        status = self._status
        search = SearchToolbar(backward_search_prompt="search: ", forward_search_prompt="search: ", ignore_case=True)
        control = BufferControl(
            self._buffer,
            lexer=LineLexer(status, self._aliases),
            input_processors=[
                ConditionalProcessor(PasswordProcessor(), Condition(lambda: status.takes_a_secret)),
                BeforeInput(self._prompt),
                HighlightIncrementalSearchProcessor(),
                ConditionalProcessor(AppendAutoSuggestion(), ~has_completions),
            ],
            include_default_input_processors=False,
            search_buffer_control=search.control,
            preview_search=True,
        )
        line = Window(control, height=self._height, wrap_lines=True, get_line_prefix=self._margin)
        menu = Float(CompletionsMenu(_MENU_ROWS, scroll_offset=1), xcursor=True, ycursor=True, transparent=True)
        output = Window(FormattedTextControl(lambda: status.unfinished_line.expandtabs()), wrap_lines=True)
        is_apart = Condition(lambda: bool(status.unfinished_line) and not status.takes_input)
        bar = Window(FormattedTextControl(self._bar), height=1)
        return Layout(HSplit([ConditionalContainer(output, is_apart), FloatContainer(line, [menu]), search, bar]), line)

    def _prompt(self) -> StyleAndTextTuples:
        if self._status.takes_input:
            return [("", self._status.unfinished_line.expandtabs())]
        return [] if self._status.work else [("class:zx-prompt", PROMPT)]

    def _margin(self, line: int, wraps: int) -> StyleAndTextTuples:
        return [("class:zx-muted", _CONTINUATION)] if line and not wraps else []

    def _height(self) -> Dimension:
        menu = self._buffer.complete_state
        rows = min(len(menu.completions), _MENU_ROWS, self.height - 3) if menu else 0
        return Dimension(min=self._buffer.document.line_count + rows if rows > 0 else 1)

    def _bar(self) -> StyleAndTextTuples:
        bar = self._status.bar(self._app.output.get_size().columns, "vi" if vi_navigation_mode() else "")
        return fragments(bar.plain, bar.spans)

    async def run(self) -> None:
        try:
            await self._app.run_async(set_exception_handler=False)
        finally:
            with contextlib.suppress(OSError):  # The terminal may be what has gone.
                self._app.output.write_raw(self._unwritten + self._end_line())
                self._app.output.flush()

    def _write_above(self, app: Application[None]) -> None:
        if self._unwritten:
            text, self._unwritten, self._is_updating = self._unwritten, "", True
            app.output.write_raw(_BEGIN_UPDATE)
            app.renderer.erase(leave_alternate_screen=False)
            app.output.write_raw(text)
            self._written.set()

    def _end_update(self, app: Application[None]) -> None:
        if self._is_updating:
            self._is_updating = False
            app.output.write_raw(_END_UPDATE)
            app.output.flush()

    def _write(self, text: str) -> None:
        self._unwritten += text
        self.refresh()

    def _end_line(self) -> str:
        line, self._status.unfinished_line = self._status.unfinished_line, ""
        self.recent_output.extend([line] * bool(line))
        return line and f"{line}\n"

    def _write_output(self, fresh: str, finished_lines: str) -> None:
        self._write(finished_lines)

    def show(self, lines: Iterable[Text], *, at_top: bool = False) -> None:
        # The first time, what is on the screen is scrolled away, so that it is not lost.
        to_top = "\n" * (0 if self._has_repainted else self.height - 1) + "\x1b[H" + _ERASE_DOWN if at_top else ""
        self._has_repainted |= at_top
        self._write(self._end_line() + to_top + self._paint(lines))

    def echo_command(self, line: str, *, is_repeat: bool = False) -> None:
        first, *rest = [muted(line)] if is_repeat else highlighted(line, self._aliases)
        self.show([join(plain(PROMPT, "prompt"), first), *(join(muted(_CONTINUATION), each) for each in rest)])

    def echo_input(self, line: str) -> None:
        self.stream("\n" if self._status.takes_a_secret else f"{line}\n")

    def refresh(self) -> None:
        self._app.invalidate()

    async def drain(self) -> None:
        while len(self._unwritten) > _MOST_UNWRITTEN:
            self._written.clear()
            await self._written.wait()

    @contextlib.asynccontextmanager
    async def lent(self) -> AsyncIterator[None]:
        with set_app(self._app):
            self._write_above(self._app)
            self._end_update(self._app)
            async with in_terminal():
                yield


class _Output(Vt100_Output):
    @property
    def responds_to_cpr(self) -> bool:
        return False

    def erase_down(self) -> None:
        self.write_raw(_ERASE_DOWN)

    def flush(self) -> None:
        if (encoding := self.encoding()).lower() != "utf-8":
            self._buffer = [text.encode(encoding, AS_ASCII).decode(encoding) for text in self._buffer]
        super().flush()
