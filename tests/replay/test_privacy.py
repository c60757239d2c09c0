import re
import zipfile

import pytest
from support.processes import eventually, kill_daemon

from zxrepl.journal import secrets
from zxrepl.journal.masking import Masker
from zxrepl.journal.secrets import Secret

KEY = "sk-live-" + "".join(f"{number:x}Q" for number in range(120))
PROGRAM = """
    import os
    def main():
        key = os.environ["SERVICE_API_KEY"]
        password = "".join(reversed("yrettab-esroh-tcerroc"))
        settings = {"db_secret": "in-the-" + "dictionary", "user": "alice@example.com"}
        header = "Bearer " + password
        print(key, password, os.environ["REGION"][:2])
        return header
    main()
"""


def contents(path):
    with zipfile.ZipFile(path) as zipped:
        return "\n".join(zipped.read(name).decode() for name in zipped.namelist())


def test_secrets_are_masked_everywhere_and_the_file_still_replays(zx, monkeypatch):
    monkeypatch.setenv("SERVICE_API_KEY", KEY)
    monkeypatch.setenv("HARMLESS", "never-looked-at")
    zx.write("app.py", PROGRAM)
    stop = zx("launch app.py -b app.py:8 --env 'REGION=eu west' --capture")
    assert KEY[:100] in stop["locals"]["key"]
    for line in ("p key", "p key[:30] + '...'", "p header", "output --from 9 --max-bytes 256", "continue", "restart"):
        zx(line)
    with open(zx("reproducer status")["journal"]) as journal:
        assert KEY[12:24] not in journal.read()
    assert zx("reproducer generate app.zxr --redact '\\w+@example.com'")["holds"]["masked"] > 10
    text = contents("app.zxr")
    for hidden in (KEY[:8], KEY[12:24], KEY[-12:], "correct-horse", "in-the-dictionary", "alice@", "eu west"):
        assert hidden not in text
    assert "never-looked-at" not in text
    status, replies = zx.shell_json("--replay", "app.zxr")
    assert (status, replies[3]["value"]) == (0, "'Bearer " + "*" * 21 + "'")
    assert zx("reproducer open app.zxr")["code"] == "return header"


def test_a_password_that_is_typed_to_the_program(zx):
    zx.write("login.py", "import getpass\nname = input('Name: ')\nprint(name, len(getpass.getpass()))\n")
    zx("launch login.py --timeout 0")
    for question, answer in (("Name: ", "wilhelmina"), ("Password: ", "open-sesame")):
        eventually(lambda: zx("output --from 0")["output"].endswith(question))  # noqa: B023
        zx(f"input {answer}")
    assert zx("wait")["exit_code"] == 0
    assert "wilhelmina 11" in zx("output --from 0")["output"]
    with open(zx("reproducer status")["journal"]) as journal:
        assert "sesame" not in journal.read()
    zx("reproducer generate login.zxr")
    assert "input wilhelmina" in contents("login.zxr")
    assert "input ***********" in contents("login.zxr")
    assert "sesame" not in contents("login.zxr")


@pytest.mark.parametrize(
    ("question", "is_secret"),
    [
        ("Password: ", True),
        ("[sudo] password for ana:", True),
        ("Your API key? ", True),
        ("Card PIN> ", True),
        ("Password file: ", False),
        ("Checking the password... ", False),
        ("SHIPPING: ", False),
        ("", False),
    ],
)
def test_questions_that_ask_for_a_secret(question, is_secret):
    assert secrets.is_asked_for(question) is is_secret


def test_a_secret_that_is_typed_as_a_command(orders):
    orders.fails("open-sesame", "unknown_command")
    orders("reproducer generate slip.zxr --redact open-sesame")
    assert "sesame" not in contents("slip.zxr")
    assert orders.shell_json("--replay", "slip.zxr")[0] == 0


def test_without_sources(orders):
    orders("list")
    orders("next")
    assert orders("reproducer generate bare.zxr --no-sources")["holds"]["sources"] == []
    assert "round(" not in contents("bare.zxr")
    status, (stop, listing, step) = orders.shell_json("--replay", "bare.zxr")
    assert (status, stop["line"], listing["error"], step["changed"]) == (0, 26, "not_captured", {"tax": "13.4"})
    assert "code" not in orders("reproducer open bare.zxr")
    orders.fails("list", "not_captured")


def test_any_redaction_still_replays(orders):
    orders("next")
    for pattern in ("stopped|line|reason", "orders", "[a-z]{6,}"):
        orders(f"reproducer generate all.zxr --redact '{pattern}'")
        assert orders.shell_json("--replay", "all.zxr")[0] == 0


@pytest.mark.parametrize("name", ["password", "dbPassword", "GITHUB_TOKEN", "apiKey", "STRIPE_KEY", "'client-secret'"])
def test_secret_names(name):
    assert secrets.is_secret_name(name)


@pytest.mark.parametrize(
    "name", ["key", "sort_key", "PWD", "OLDPWD", "author", "tokens", "SSH_AUTH_SOCK", "TOKEN_FILE"]
)
def test_ordinary_names(name):
    assert not secrets.is_secret_name(name)


@pytest.mark.parametrize(
    "value",
    ["'hunter2hunter2'", '"hunter2hunter2"', '0x000055d0 "hunter2hunter2"', "b'hunter2hunter2'"],
)
def test_a_secret_as_each_debugger_spells_it(value):
    assert list(secrets.in_variable("self.password", value)) == [Secret("hunter2hunter2")]


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ('a correct"horse-battery b', "a ********************* b"),
        ("'correct\\\"horse-battery'", "'correct\\\"*************'"),
        ("'correct\"ho…", "'**********…"),
        ("'corr...ttery'", "'****...*****'"),
        ("correct me, battery", "correct me, battery"),
    ],
)
def test_whole_escaped_and_cut(text, masked):
    masker = Masker()
    masker.learn([Secret('correct"horse-battery')])
    assert masker.mask_text(text) == masked


def test_a_secret_known_only_by_its_beginning_is_masked_to_its_end():
    masker = Masker()
    masker.learn(secrets.in_variable("token", "'abcdefghij…"))
    assert masker.mask_text("sent abcdefghijklmnop today") == "sent **************** today"


def test_secrets_from_an_env_file_are_masked_too(zx):
    zx.write(".env", "DB_PASSWORD=from-the-env-file\n")
    zx.write("app.py", "import os\nprint(os.environ['DB_PASSWORD'])\n")
    configuration = '{"name": "app", "type": "debugpy", "request": "launch", "program": "app.py", "envFile": ".env"}'
    zx.write(".vscode/launch.json", f'{{"configurations": [{configuration}]}}')
    assert zx("launch --config app")["output"] == "from-the-env-file\n"
    zx("reproducer generate app.zxr")
    assert "from-the-env-file" not in contents("app.zxr")


def test_secrets_of_many_shapes(zx, monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "password")
    monkeypatch.setenv("MY_TOKEN", "made-up-0")
    lines = "".join(f"{number:02}" * 32 + "\n" for number in range(26))
    zx.write("key.pem", f"-----BEGIN PRIVATE KEY-----\n{lines}-----END PRIVATE KEY-----\n")
    zx.write(
        "app.py",
        """
        import os, sys
        def main(made="made-up"):
            password, command = f"{made}-1", "curl " + os.environ["MY_TOKEN"]
            database, api_keys = f"postgres://bob:{made}-2@db", {"production": f"{made}-3"}
            pem = open("key.pem").read()
            print(password, api_keys, sys.argv, pem)
            return
        main()
        """,
    )
    zx("launch app.py -b app.py:7 --env A_SECRET=made-up-4 -- --api-key made-up-5 --password=made-up-6 --env prod")
    with open(zx("reproducer status")["journal"]) as journal:
        assert not re.search("made-up-[0456]", journal.read())
    saved = zx("reproducer generate app.zxr")
    assert (saved["holds"]["stops"], saved.get("incomplete")) == (1, None)
    assert not re.search(r"made-up-\d|(\d\d)\1{9}", contents("app.zxr"))
    assert "production" in zx("reproducer open app.zxr")["locals"]["api_keys"]


def test_a_secret_that_is_one_of_our_words_and_a_mask_that_costs_too_much(zx):
    zx.write("lexer.py", "for token in ['continue', 'breakpoint']:\n    pass\n")
    zx("launch lexer.py -b lexer.py:2")
    zx("continue")
    assert "incomplete" not in zx("reproducer generate lexer.zxr")
    assert zx.shell_json("--replay", "lexer.zxr")[1][1]["stop"] == 2
    zx.fails("reproducer generate lexer.zxr --redact '\\d'", "usage")
    zx("break lexer.py:1")
    zx("restart")
    partial = zx("reproducer generate lexer.zxr --redact ':1'")
    assert (partial["holds"]["stops"], "before command 4" in partial["incomplete"]) == (2, True)


def test_paths_and_accents(zx):
    zx.write("auth.py", "def check(password):\n    print(password)\n")
    zx.write("main.py", "import auth, os\npwd = os.getcwd()\nauth.check('pässwörd-é123')\n")
    zx("launch main.py -b auth.py:2")
    zx("p --frame 1 auth")
    zx("p --frame 1 pwd")
    zx("continue")
    zx.fails("reproducer generate --redact hush-hush --nte x", "usage")
    assert "incomplete" not in zx(f"reproducer generate main.zxr --redact {zx.directory.parent}/")
    assert not re.search(f"hush|{zx.directory.parent.name}", contents("main.zxr"))
    status, replies = zx.shell_json("--replay", "main.zxr")
    assert (status, replies[0]["file"]) == (0, "auth.py")
    assert replies[-1] == {"success": True, "state": "exited", "exit_code": 0, "output": "*" * 16 + "\n"}


def test_a_program_that_holds_its_environment(zx, monkeypatch):
    monkeypatch.setenv("A_SETTING", "plain-value")
    zx.write("app.py", "import os\nmine = {k: v for k, v in os.environ.items() if k < 'B'}\nos.system('env')\npass\n")
    zx("launch app.py -b app.py:4 --capture")
    assert "plain-value" in zx.value("mine")
    assert "incomplete" not in zx("reproducer generate app.zxr")
    assert "plain-value" not in contents("app.zxr")
    assert zx.shell_json("--replay", "app.zxr")[0] == 0


def test_an_environment_variable_that_is_asked_for_by_name(zx, monkeypatch):
    monkeypatch.setenv("A_SETTING", "plain-value")
    zx.write("app.py", "import os\npass\n")
    zx("launch app.py -b app.py:2")
    for expression in ("os.environ['A_SETTING']", 'os.environ.get("A_SETTING", "")', "os.getenv('A_SETTING')"):
        assert zx.value(expression) == "'plain-value'"
    zx("reproducer generate app.zxr")
    assert "plain-value" not in contents("app.zxr")
    assert [each["value"] for each in zx.shell_json("--replay", "app.zxr")[1][1:]] == ["'***********'"] * 3


@pytest.mark.parametrize("name", ["token[:14]", "self.api_keys[0]", "config['password'][2:-2]"])
def test_a_part_of_a_secret(name):
    assert list(secrets.in_variable(name, "'hunter2hunter2'")) == [Secret("hunter2hunter2")]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("jdbc:mysql://db/shop?user=wilhelmina&password=open%20sesame", [Secret("open%20sesame")]),
        ("GET /me?access_token=abc.def-123&page=123456789 HTTP/1.1", [Secret("abc.def-123")]),
        ("'https://example.com/?api_key=abcdefgh…", [Secret("abcdefgh", is_cut=True)]),
        ('f"https://example.com/?token={session_token}"', []),
        ("while (more&&token=next_token())", []),
    ],
)
def test_a_secret_in_the_query_of_a_url(text, found):
    assert list(secrets.in_text(text)) == found


def test_a_launch_line_stays_private_after_its_daemon_has_died(zx):
    zx.write("app.py", "import os\nprint('REGION=' + os.environ['REGION'])\n")
    zx("launch app.py --env REGION=eu-west --env A_TOKEN=made-up-1 -- --password made-up-2")
    kill_daemon(zx)
    zx("reproducer generate lost.zxr")
    assert "REGION=*******" in contents("lost.zxr")
    assert "eu-west" not in contents("lost.zxr")
    assert zx("run")["output"] == "REGION=eu-west\n"
    with open(zx("reproducer status")["journal"]) as journal:
        assert "made-up" not in journal.read()
