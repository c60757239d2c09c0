import re
import shlex

from support.driver import ROOT

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]


def test_the_example_gives_what_it_shows(zx):
    zx.copy("orders.py")
    command, shown = re.search(r"```console\n\$ zxrepl (.*)\n((?:\{.*\n)+)```", README.read_text()).groups()
    assert zx.shell(*shlex.split(command)).stdout == shown


def test_every_link_leads_somewhere_and_every_page_is_listed():
    for page in PAGES:
        assert page is README or f"(docs/{page.name})" in README.read_text()
        for file, heading in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / file if file else page
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert not heading or heading in anchors, f"{page.name}: {file}#{heading}"
