"""The program's data: values as trees, and memory, registers and instructions."""

import itertools

from rich.text import Text

from zxrepl.render import syntax
from zxrepl.render.text import Json, Lines, Page, block, counted, fit, join, muted, plain, prose, table


def value(reply: Json, page: Page) -> Lines:
    yield from block(reply.get("output", ""))
    if "value" not in reply:
        return
    *earlier, last = [syntax.value(line.expandtabs()) for line in reply["value"].split("\n")]
    yield from earlier
    if reply.get("children"):
        is_redundant = reply["children"][0].get("value", "")[:20] in reply["value"]
        yield _typed(last, reply, page.width if is_redundant else None)
        yield from _tree(reply, page)
    else:
        yield _typed(last, reply, None)


def _typed(line: Text, described: Json, width: int | None) -> Text:
    kind = fit(muted(described.get("type", "")), width and max(width // 4, width - line.cell_len - 2))
    return join(fit(line, width and width - kind.cell_len - 2), kind, between="  ")


def _tree(parent: Json, page: Page, stem: str = "", *, is_root: bool = True) -> Lines:
    children = parent.get("children", [])
    rest = None if is_root else parent.get("more")
    names = [fit(plain(child.get("name", ""), "name"), page.width and page.width // 3) for child in children]
    widest = max((name.cell_len for name in names), default=0)
    for index, (child, name) in enumerate(zip(children, names, strict=True)):
        is_last = index == len(children) - 1 and not rest
        branch = muted(stem + ("└ " if is_last else "├ "))
        line = join(branch, name, " " * (widest - name.cell_len + 2), syntax.value(child.get("value", "")))
        yield _typed(line, child, page.width)
        if child.get("children"):
            yield from _tree(child, page, stem + ("  " if is_last else "│ "), is_root=False)
    if rest:
        yield prose(f"{stem}└ … `{rest}`", "muted")


def variables(reply: Json, page: Page) -> Lines:
    rows = [
        [plain(each["name"], "name"), syntax.value(each["value"]), muted(each.get("type", "")), _ref(each)]
        for each in reply["variables"]
    ]
    yield from table(rows, page.width) if rows else [muted("It holds nothing.")]


def _ref(described: Json) -> Text:
    return muted(f"ref {described['ref']}" if "ref" in described else "")


def locals_(reply: Json, page: Page) -> Lines:
    rows = [[plain(name, "name"), syntax.value(text)] for name, text in reply["locals"].items()]
    yield from table(rows, page.width) if rows else [muted("There are no locals.")]


def scopes(reply: Json, page: Page) -> Lines:
    return table([[each["name"], _ref(each)] for each in reply["scopes"]], page.width)


def displays(reply: Json, page: Page) -> Lines:
    rows = [[muted(each["id"]), each["expression"], syntax.value(each.get("value", ""))] for each in reply["displays"]]
    yield from table(rows, page.width, right=1) if rows else [muted("Nothing is displayed.")]


def text(reply: Json, page: Page) -> Lines:
    return block(reply["text"])


def output(reply: Json, page: Page) -> Lines:
    if reply.get("output_dropped"):
        yield muted(f"… {counted(reply['output_dropped'], 'byte')} of output skipped")
    yield from block(reply["output"])


def memory(reply: Json, page: Page) -> Lines:
    data, address = bytes.fromhex(reply["hex"]), int(reply["address"], 16)
    digits = len(f"{address + len(data):x}")
    per_row = 8 if page.width and page.width < digits + 68 else 16
    for offset in range(0, len(data), per_row):
        row = data[offset : offset + per_row]
        cells = [plain(f"{byte:02x}", "" if byte else "muted") for byte in row] + [plain("  ")] * (per_row - len(row))
        halves = (join(*cells[start : start + 8], between=" ") for start in range(0, per_row, 8))
        letters = join(*(plain(chr(byte), "string") if 32 <= byte < 127 else muted(".") for byte in row))
        yield join(plain(f"{address + offset:0{digits}x}", "place"), join(*halves, between="  "), letters, between="  ")
    if "unreadable" in reply:
        yield plain(f"The next {counted(reply['unreadable'], 'byte')} cannot be read.", "warning")


def registers(reply: Json, page: Page) -> Lines:
    pairs = [[plain(name, "name"), syntax.value(text)] for name, text in reply["registers"].items()]
    lines = list(table(pairs, page.width, right=1))
    # One register that names a symbol must not cost all the others their columns.
    usual = sorted(line.cell_len for line in lines)[len(lines) // 2] if lines else 0
    across = max((page.width or 0) // (usual + 3), 1)
    for is_long, run in itertools.groupby(lines, lambda line: line.cell_len > usual):
        alike, step = list(run), 1 if is_long else across
        for start in range(0, len(alike), step):
            row = join(*(join(each, " " * (usual + 3 - each.cell_len)) for each in alike[start : start + step]))
            row.rstrip()
            yield row


def instructions(reply: Json, page: Page) -> Lines:
    listed = reply["instructions"]
    pairs: list[tuple[Json, Json]] = list(itertools.pairwise([{}, *listed]))
    lines = table((_instruction(each, before) for before, each in pairs), page.width)
    for (before, each), line in zip(pairs, lines, strict=True):
        if each.get("function") not in (None, before.get("function")):
            yield fit(plain(f"{each['function']}:", "function"), page.width)
        yield line


def _instruction(each: Json, before: Json) -> list[Text]:
    mnemonic, _, operands = each["text"].partition(" ")
    address = join(plain(" ▶ ", "marker") if each.get("current") else "   ", plain(each.get("address", ""), "place"))
    line = muted(f"line {each['line']}" if each.get("line") not in (None, before.get("line")) else "")
    return [address, plain(mnemonic, "keyword"), syntax.value(operands), line]
