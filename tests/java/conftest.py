import pytest
from conformance.languages.java import Java
from support.processes import need


@pytest.fixture(autouse=True)
def jdk():
    missing = Java().missing()
    need(not missing, missing)
