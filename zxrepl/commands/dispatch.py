"""From a request to its reply. Commands are recorded here, and nowhere else."""

import itertools
import logging
from collections.abc import Callable, Mapping
from typing import Any

from zxrepl.commands import breaking, frames, listing, machine, moving, past, starting, state, streams, tracing, values
from zxrepl.commands.budget import squeeze
from zxrepl.commands.call import HANDLERS, Call
from zxrepl.dap.framing import Json
from zxrepl.engine.capture import capture
from zxrepl.engine.session import Session
from zxrepl.language import help, limits
from zxrepl.language.errors import BUG_HINT, Failure
from zxrepl.language.requests import Request
from zxrepl.language.spec import Effect
from zxrepl.language.wire import encode, to_json

log = logging.getLogger(__name__)

# Importing a topic binds its handlers.
TOPICS = (breaking, frames, listing, machine, moving, past, starting, state, streams, tracing, values)


class Dispatcher:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._numbers = itertools.count(1)
        self._calls: dict[int, Call] = {}
        self._cut_replies: dict[int, tuple[str, str | None]] = {}  # each as JSON, and its own `more`
        self._cut_numbers = itertools.count(1)

    def submit(self, request: Request, home: str | None, respond: Callable[[Json], None], recorded_as: int = 0) -> int:
        """Queue a request that has a `cwd`. Returns its number, by which it can be abandoned and its deadlines go."""
        number, outside = recorded_as or next(self._numbers), self.session.outside

        def begin() -> None:
            asker: Json = {"client": request.client, "cwd": request.cwd, "home": home, "seq": request.seq}
            asker |= {name: True for name in ("quiet", "capture") if getattr(request, name)}
            outside.journal.keep_out(request.env or {}, request.text)
            outside.journal.add({"kind": "command", "number": number, "request": request.body, **asker})
            outside.sequencer.spawn(f"command {number}", self._run(number, request, home, respond))

        outside.sequencer.post(begin)
        return number

    def abandon(self, number: int) -> None:
        def deliver() -> None:
            if number in self._calls:
                self.session.outside.journal.add({"kind": "abandon", "number": number})
                self._calls[number].is_abandoned = True

        self.session.outside.sequencer.post(deliver)

    async def _run(self, number: int, request: Request, home: str | None, respond: Callable[[Json], None]) -> None:
        echo = {} if request.seq is None else {"request_seq": request.seq}
        budget, command = limits.REPLY_BYTES, None
        try:
            invocation = request.parse(home)
            budget, command = invocation.max_bytes or budget, invocation.command
            self._announce(request, {"event": "command", "line": request.text})
            room = budget - (len(to_json(echo)) if echo else 0)
            call = self._calls[number] = Call(
                self.session, invocation, request.client, request.cwd or "/", request.env or {}, room
            )
            if request.capture and not self.session.is_capturing:
                await self._begin_capturing()
            reply = {"success": True, **await self._perform(call)}
        except Failure as failure:
            reply = failure.reply()
        except Exception as error:
            log.exception("%s failed", request.text)
            hint = BUG_HINT
            reply = Failure("internal", repr(error), hint).reply()
        self._calls.pop(number, None)
        reply |= echo
        if not (command and command.effect is Effect.NONE and reply["success"]) and len(encode(reply)) > budget:
            reply = self._cut_down(reply, budget)
        journal = self.session.outside.journal
        journal.add({"kind": "reply", "number": number, "reply": reply})
        journal.flush()
        if command:
            self._announce(request, {"event": "reply", "command": command.name, "reply": reply})
        respond(reply)

    def _announce(self, request: Request, entry: Json) -> None:
        if not request.quiet:
            self.session.events.announce({**entry, "client": request.client})

    async def _perform(self, call: Call) -> Mapping[str, Any]:
        command, arguments = call.invocation.command, call.invocation.arguments
        if command.effect is Effect.NONE:
            return help.answer(call.invocation)
        if command.effect is Effect.HOST:
            reply: Json = await self.session.outside.ask(
                "command", call.env, name=command.name, arguments=arguments, cwd=call.cwd
            )
            return reply
        if command.name == "more":
            return self._more(call, **arguments)
        if call.is_in_past:
            return await past.perform(call, self._handle)
        return await self._handle(call)

    async def _handle(self, call: Call) -> Mapping[str, Any]:
        command, arguments = call.invocation.command, call.invocation.arguments
        if not command.queues or call.client.recording:
            return await HANDLERS[command.name](call, **arguments)
        async with self.session.turn:
            return await HANDLERS[command.name](call, **arguments)

    async def _begin_capturing(self) -> None:
        session = self.session
        session.is_capturing = True
        if session.state == "stopped" and not session.turn.is_held:
            async with session.turn:
                assert session.run and session.run.inspector
                await capture(session.run.inspector, session.run)

    def _cut_down(self, reply: Json, budget: int) -> Json:
        number = next(self._cut_numbers)
        self._cut_replies[number] = to_json(reply), reply.get("more")
        if len(self._cut_replies) > limits.CUT_REPLIES:
            del self._cut_replies[next(iter(self._cut_replies))]
        return squeeze(reply, budget, f"more {number}")

    def _more(self, call: Call, number: int, start: int) -> Mapping[str, Any]:
        if number not in self._cut_replies:
            raise Failure(
                "not_found", f"There is no cut reply {number}.", f"Only the last {limits.CUT_REPLIES} are kept."
            )
        text, afterwards = self._cut_replies[number]
        return values.text_page(call, text, start, f"more {number}", afterwards)
