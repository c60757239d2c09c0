import json
import os
import shutil
import subprocess

import pytest
from support.driver import ROOT, pick
from support.processes import need

from zxrepl.adapters.node import sourcemap

TYPESCRIPT = ROOT / "tests" / "npm" / "node_modules" / "typescript"
SOURCES = {
    "src/price.ts": """\
export interface Item {
  price: number;
}

const rate: number = 2;
export async function cost(item: Item): Promise<number> {
  const base = await Promise.resolve(item.price);
  if (base < 0) throw new Error('negative');
  return base * rate;
}
""",
    "src/main.ts": """\
import { cost } from './price.js';

type Price = number;

async function main(): Promise<void> {
  const first: Price = await cost({ price: 3 });
  console.log(first);
  await cost({ price: -1 });
}
main();
""",
}
BUILDS = {
    "commonjs": {"module": "commonjs", "target": "es2016", "sourceMap": True},
    "module": {"module": "es2022", "target": "es2022", "inlineSourceMap": True},
}


@pytest.fixture(scope="session")
def projects(tmp_path_factory):
    need(shutil.which("node") and TYPESCRIPT.exists(), "npm install --prefix tests/npm")
    root = tmp_path_factory.mktemp("typescript")
    for kind, options in BUILDS.items():
        (root / kind / "src").mkdir(parents=True)
        config = {"compilerOptions": {**options, "outDir": "out [é]", "noCheck": True, "lib": ["es5"], "types": []}}
        files = {**SOURCES, "tsconfig.json": json.dumps(config), "package.json": json.dumps({"type": kind})}
        for name, text in files.items():
            (root / kind / name).write_text(text)
    subprocess.run(["node", TYPESCRIPT / "bin" / "tsc", "--build", *BUILDS], cwd=root, check=True)
    return root


@pytest.mark.parametrize("kind", BUILDS)
def test_typescript_built_by_tsc_stops_on_its_own_lines(projects, zx, kind):
    shutil.copytree(projects / kind, zx.directory, dirs_exist_ok=True)
    stop = zx("launch src/main.ts -b price.ts:3 -b main.ts:6")
    assert pick(stop, "file", "line", "code") == ("src/price.ts", 5, "const rate: number = 2;")
    assert "Running out [é]/main.js." in stop["note"]
    assert pick(zx("continue"), "file", "line") == ("src/main.ts", 6)
    assert pick(zx("step"), "file", "function") == ("src/price.ts", "cost")
    assert pick(zx("until 9"), "file", "line") == ("src/price.ts", 9)
    assert zx.value("base * rate") == "6"
    zx("until main.ts:7")
    assert pick(zx("next"), "line", "output") == (8, "6\n")
    assert pick(zx("continue"), "reason", "file", "line") == ("exception", "src/price.ts", 8)

    zx("delete --all")
    os.utime("src/main.ts")
    no_loader = """--set runtimeExecutable=node --set 'runtimeArgs=["--enable-source-maps"]'"""
    entry = zx(f"launch --replace src/main.ts --stop-on-entry {no_loader}")
    assert entry["file"].endswith(".ts")
    assert "older than src/main.ts" in entry["note"]
    zx("break cost")
    assert pick(zx("continue"), "file", "function") == ("src/price.ts", "cost")
    plain = zx("launch --replace 'out [é]/main.js' --set sourceMaps=false")
    assert pick(plain, "file", "function") == ("out [é]/price.js", "cost")


def test_typescript_compiled_as_it_loads(projects, zx):
    zx.write("app.ts", "interface A {\n  a: 1;\n}\nconst one: number = 1;\nconst two = one + 1;\nconsole.log(two);\n")
    zx.write(
        "node_modules/loader/index.js",
        f"""
        require.extensions['.ts'] = (module, fileName) => {{
          const options = {{ fileName, compilerOptions: {{ inlineSourceMap: true }} }};
          const source = require('fs').readFileSync(fileName, 'utf8');
          module._compile(require({json.dumps(str(TYPESCRIPT))}).transpileModule(source, options).outputText, fileName);
        }};
        """,
    )
    stop = zx("""launch app.ts --timeout 60 -b 5 --set 'runtimeArgs=["-r", "loader"]'""")
    assert (stop["line"], stop["locals"]["one"]) == (5, "1")
    assert pick(zx("continue"), "state", "output") == ("exited", "2\n")


def test_typescript_that_has_not_been_built(zx):
    zx.write("app.ts", "const one: number = 1;\nconsole.log(one);\n")
    reply = zx.send("launch app.ts -b 2")
    strips_types = subprocess.check_output(["node", "-p", "Boolean(process.features.typescript)"]) == b"true\n"
    assert reply["line"] == 2 if strips_types else "tsc --sourceMap" in reply["hint"]


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", '{"sources": 1}', '{"sources": ["gone.ts"], "mappings": "AAAA"}', '{"sections": []}']
)
def test_a_map_that_is_of_no_use_counts_as_none(tmp_path, text):
    (tmp_path / "a.js.map").write_text(text)
    assert sourcemap.load(str(tmp_path / "a.js"), "a.js.map") is None


@pytest.mark.parametrize("spelling", ["../src/a b.ts", "../src/a%20b.ts", "webpack://app/./src/a b.ts"])
def test_reading_a_map(tmp_path, spelling):
    source = tmp_path / "src" / "a b.ts"
    for each in ("src", "dist"):
        (tmp_path / each).mkdir()
    source.touch()
    (tmp_path / "dist" / "a.map").write_text(json.dumps({"sources": [spelling], "mappings": ";AAgBA,IAFA,I;EAIA"}))
    found = sourcemap.load(str(tmp_path / "dist" / "a.js"), "a.map")
    lines = [(found.original(*at) or (None, None))[1] for at in [(0, 0), (1, 3), (1, 4), (1, 8), (2, 0), (9, 0)]]
    assert lines == [None, 16, 14, None, 18, None]
    assert [found.generated(str(source), line) for line in (0, 15, 18, 19)] == [(1, 4), (1, 0), (2, 2), None]
