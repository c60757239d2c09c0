"""What keys do, beyond prompt_toolkit's own editing."""

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition, emacs_mode, has_focus, is_searching
from prompt_toolkit.key_binding import KeyBindings, KeyBindingsBase, KeyPressEvent, merge_key_bindings
from prompt_toolkit.key_binding.bindings.auto_suggest import load_auto_suggest_bindings
from prompt_toolkit.key_binding.vi_state import InputMode
from prompt_toolkit.search import accept_search

from zxrepl.repl import line
from zxrepl.repl.screen import Listener
from zxrepl.repl.status import Status
from zxrepl.repl.table import STEP_KEYS


def key_bindings(buffer: Buffer, status: Status, listener: Listener) -> KeyBindingsBase:
    keys = KeyBindings()
    is_typing = has_focus(buffer)  # and not searching

    @keys.add("enter", filter=is_typing)
    def enter(event: KeyPressEvent) -> None:
        text = buffer.text
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif not status.takes_input and line.is_unfinished(text) and ("\n" not in text or _is_at_end(buffer)):
            buffer.cursor_position = len(text)
            break_line(event)
        else:
            # What is typed to the program may be a password. As in shells, a leading space also keeps a line out.
            is_kept = not (status.takes_input or text.startswith(" "))
            buffer.text = text.rstrip()
            buffer.reset(append_to_history=is_kept)
            event.app.vi_state.input_mode = InputMode.INSERT
            listener.on_line(text)

    @keys.add("enter", filter=is_searching)
    def run_what_was_found(event: KeyPressEvent) -> None:
        accept_search()
        enter(event)

    @keys.add("escape", "enter", filter=is_typing & emacs_mode)
    def break_line(event: KeyPressEvent) -> None:
        buffer.insert_text("\n" + line.next_indent(buffer.document.text_before_cursor))

    @keys.add("tab", filter=is_typing & Condition(lambda: _is_in_margin(buffer)))
    def indent(event: KeyPressEvent) -> None:
        buffer.insert_text(" " * 4)

    @keys.add("backspace", filter=is_typing & Condition(lambda: _is_in_margin(buffer)))
    def dedent(event: KeyPressEvent) -> None:
        column = buffer.document.cursor_position_col
        buffer.delete_before_cursor((column - 1) % 4 + 1 if column else 1)

    @keys.add("c-c", filter=is_typing)
    @keys.add("<sigint>")
    def interrupt(event: KeyPressEvent) -> None:
        had_text = bool(buffer.text)
        buffer.reset()
        if status.work or not had_text:
            listener.on_interrupt()

    @keys.add("c-d", filter=is_typing & Condition(lambda: not buffer.text))
    def end_input(event: KeyPressEvent) -> None:
        listener.on_end_of_input()

    @keys.add("c-z")
    def suspend(event: KeyPressEvent) -> None:
        event.app.suspend_to_background()

    def bind(key: str, command: str) -> None:
        keys.add(key)(lambda event: None if status.takes_input else listener.on_line(command))

    for key, command in STEP_KEYS.items():
        bind(key, command)
    return merge_key_bindings([load_auto_suggest_bindings(), keys])


def _is_at_end(buffer: Buffer) -> bool:
    return not buffer.document.text_after_cursor


def _is_in_margin(buffer: Buffer) -> bool:
    return buffer.document.cursor_position_row > 0 and not buffer.document.current_line_before_cursor.strip()
