"""The ways to name a Java program, and to reach one."""

import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

from conformance.languages.java import Java
from support.driver import pick

from zxrepl.adapters.java.sources import SourceFile

SLOW = "--timeout 120"
ROOT = "src/main/java/com/shop"


def write_shop(zx):
    zx.write(
        f"{ROOT}/Main.java",
        """
        package com.shop;

        public class Main {
            public static void main(String[] arguments) {
                try {
                    Integer.parseInt("caught");
                } catch (NumberFormatException ignored) {
                }
                java.util.List.of(21).forEach(n -> {
                    System.out.println(System.getProperty("word") + " " + new Price().twice(n));
                });
                String missing = null;
                try {
                    missing.length();
                } finally {
                    System.out.flush();
                }
            }
        }
        """,
    )
    zx.write(
        f"{ROOT}/Price.java",
        """
        package com.shop;

        class Price {
            @SuppressWarnings("all")
            int twice(int n) {
                return n * 2;
            }
        }
        """,
    )


def test_a_source_file_with_a_package(zx):
    write_shop(zx)
    stop = zx(f"launch {ROOT}/Main.java -b Price.java:4 --set vmArgs=-Dword=hello {SLOW}")
    assert pick(stop, "function", "file", "line") == ("Price.twice", f"{ROOT}/Price.java", 6)
    assert stop["callers"] == [f"Main.lambda$main$0 {ROOT}/Main.java:10", f"Main.main {ROOT}/Main.java:9"]
    assert [each["name"] for each in zx("threads")["threads"]] == ["main"]
    crash = zx("continue")
    assert pick(crash, "reason", "line", "output") == ("exception", 17, "hello 42\n")
    assert crash["note"] == "The exception comes from Main.java:14."
    assert crash["exception"]["type"] == "java.lang.NullPointerException"
    assert '"missing" is null' in crash["exception"]["message"]
    assert zx("continue")["exit_code"] == 1
    assert not list(zx.directory.rglob("*.class"))

    zx.write("tool", "#!/usr/bin/env -S java --source 11\nclass Tool { public static void main(String[] all) {\n} }\n")
    assert pick(zx(f"launch tool -b tool:3 {SLOW}"), "function", "file") == ("Tool.main", "tool")
    zx("kill")

    zx.write("Broken.java", "class Broken { int n = ; }\n")
    assert "Broken.java:1: error" in zx.fails(f"launch Broken.java {SLOW}", "launch_failed")["message"]


def test_a_class_a_jar_and_a_port(zx):
    write_shop(zx)
    subprocess.run(["javac", "-d", "out", *zx.directory.rglob("*.java")], check=True)
    subprocess.run(["jar", "cfe", "shop.jar", "com.shop.Main", "-C", "out", "."], check=True)
    entry = zx(f"launch com.shop.Main --class-path out --stop-on-entry {SLOW}")
    assert pick(entry, "reason", "file", "line") == ("entry", f"{ROOT}/Main.java", 6)
    assert "without `-g`" in entry["note"]
    zx("catch raised")
    assert pick(zx("continue"), "function", "line") == ("Main.main", 6)
    zx("catch default")

    assert zx(f"launch shop.jar -b twice --replace {SLOW}")["function"] == "Price.twice"
    ended = zx(f"launch com.shop.Absent --class-path out --replace {SLOW}")
    assert ended["exit_code"] == 1
    assert "Could not find or load main class com.shop.Absent" in ended["output"]
    assert "Unrecognized option" in zx.fails("launch shop.jar --set vmArgs=-nonsense", "launch_failed")["message"]
    zx.fails("""launch shop.jar --set "vmArgs=it's" """, "usage")
    zx.write("Empty.class", "")
    zx.fails("launch Empty.class", "bad_file")

    command = Java().stub_command(zx.directory / "out/x", 0)
    command = [str(word).replace("suspend=n", "suspend=y") for word in command[:-1]] + ["com.shop.Main"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as waiting:
        try:
            port = int(waiting.stdout.readline().split()[-1])
            assert zx(f"attach 127.0.0.1:{port} --adapter java")["reason"] == "attach"
            assert zx(f"continue {SLOW}")["function"] == "Price.twice"
            zx("shutdown")
            assert waiting.stdout.read().endswith(b"null 42\n")
        finally:
            waiting.kill()


def test_what_has_no_agent(zx):
    with subprocess.Popen(["sleep", "600"]) as process:
        try:
            assert "-agentlib:jdwp" in zx.fails(f"attach {process.pid} --adapter java", "unsupported")["hint"]
        finally:
            process.kill()
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        pool.submit(lambda: listener.accept()[0].sendall(b"HTTP/1.1 400 Bad Request\r\n"))
        failure = zx.fails(f"attach 127.0.0.1:{listener.getsockname()[1]} --adapter java", "launch_failed")
        assert "not a JVM's" in failure["message"]


def test_lines_without_code(tmp_path):
    without = ["", "// note", "/* a", "b */", "@Override", "{", "} else {", "try {", "case 1:", "void f(int a) {"]
    without += ["public static <T> List<T> f(T a) throws IOException {", "int a, b;", "Map<K, V[]> a;"]
    with_code = ['f("// no comment");', "} else if (a) {", "if (a) {", "return f(a)", "new Thing(a) {", "int a = f(b);"]
    with_code += ["else if (a) {", "} catch (Exception e) {", "}", "case 1 -> f();", "synchronized (a) {"]
    with_code += ["return a;", "break outer;", "a++;"]
    path = tmp_path / "A.java"
    path.write_bytes("\r\n".join(["\ufeffpackage a.b;", *without, *with_code]).encode())
    file, first = SourceFile(str(path)), 2 + len(without)
    assert (file.package, file.encoding) == ("a.b", "UTF-8")
    lines = range(2, first + len(with_code))
    assert [file.line_with_code(line) for line in lines] == [max(line, first) for line in lines]
    path.write_bytes("// café".encode("latin-1"))
    assert SourceFile(str(path)).encoding == "ISO-8859-1"
