import pytest
from conformance.languages.go import Go
from support.processes import need


@pytest.fixture(autouse=True)
def go_and_delve():
    missing = Go().missing()
    need(not missing, missing)
