from support.driver import ROOT

from conformance.language import Feature, every_language


def test_the_table_of_features_is_what_the_suite_tests():
    languages = sorted(every_language(), key=lambda each: each.adapter)
    rows = [
        ["", *(f"`{each.adapter}`" for each in languages)],
        ["---"] * (len(languages) + 1),
        *([feature.value, *("yes" if feature in each.features else "no" for each in languages)] for feature in Feature),
    ]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    assert table in (ROOT / "docs/debuggers.md").read_text(), f"docs/debuggers.md should have:\n{table}"
