from zxrepl.cli import run

run()
