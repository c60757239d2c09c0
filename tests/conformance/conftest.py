import functools

import pytest
from support.processes import need

from conformance.language import every_language
from conformance.tour import Tour, build


def pytest_configure(config):
    config.addinivalue_line("markers", "having(feature): only for the debuggers that have it")


def pytest_generate_tests(metafunc):
    if "language" in metafunc.fixturenames:
        wanted = {mark.args[0] for mark in metafunc.definition.iter_markers("having")}
        chosen = [each for each in every_language() if wanted <= each.features]
        metafunc.parametrize("language", chosen, ids=[each.adapter for each in chosen])


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    @functools.cache
    def source_of(language):
        missing = language.missing()
        need(not missing, missing)
        directory = tmp_path_factory.mktemp(language.adapter) / "a dir"
        directory.mkdir()
        return build(language, directory)

    return source_of


@pytest.fixture
def tour(language, built, request):
    source = built(language)  # First, while the environment is not yet that of a session.
    tour = Tour(request.getfixturevalue("zx"), language, source)
    yield tour
    for process in tour.started:
        process.kill()
        process.wait()
