"""Our evaluator against Java itself, and how values are spelled."""

import textwrap

from support.driver import pick

PROGRAM = """
    import java.util.*;

    public class Things {
        enum Colour { RED }
        record Pair(int left, String right) {}
        interface Named { default String name() { return "named"; } }
        static long limit = 10;
        int field = 5;

        static String pick(int n) { return "int"; }
        static String pick(long n) { return "long"; }
        static String pick(Object n) { return "object"; }
        static String pick(CharSequence n) { return "text"; }

        class Inner implements Named {
            void look(int n, long big, double half, float third, char letter, byte small, Integer boxed, String text) {
                int[][] grid = {{1, 2}, {3}};
                String[] words = {"a", null};
                List<Integer> list = new ArrayList<>(List.of(1, 2, 3));
                Map<String, Pair> map = new HashMap<>(Map.of("k", new Pair(1, "é€")));
                Set<Colour> set = new TreeSet<>(Set.of(Colour.RED));
                List<Object> others = List.of(new LinkedList<>(list), new LinkedHashMap<>(Map.of(1, 2)), Set.of(2));
                Deque<Integer> queue = new ArrayDeque<>(List.of(2, 3));
                queue.addFirst(1);
                Object shared = new java.util.concurrent.ConcurrentHashMap<>(Map.of("a", List.of(1, 2, 3)));
                StringBuilder builder = new StringBuilder("so far");
                Exception failure = new IllegalStateException("bad");
                Object nothing = null;
                Object[] older = {new Vector<>(list), new PriorityQueue<>(list), Collections.emptyMap(), '\\''};
                Object[] everyday = {
                    new java.math.BigDecimal("-12.50"), new java.math.BigDecimal("1e-9"), Optional.of(1),
                    new java.math.BigDecimal("123456789012345678901234.5"), new java.math.BigInteger("-4294967296"),
                    java.time.LocalDateTime.of(2024, 2, 29, 1, 2), java.time.LocalTime.of(1, 2, 3, 40000),
                    java.time.Instant.ofEpochMilli(-1500), new UUID(-1, 5), Optional.empty(),
                    java.nio.file.Path.of("a/b"), java.math.BigInteger.ZERO
                };
    %s
                return; // here
            }
        }

        public static void main(String[] arguments) throws Exception {
            Things things = new Things();
            things.new Inner().look(7, 1L << 40, 0.5, 1 / 3f, 'x', (byte) -3, 1000, "text");
            new Things().field = 0;
            things.field += 2;
            things.field = 9; // ninth
            Thread other = new Thread(Things::count); // ninth done
            other.start();
            count();
            other.join();
            int last = things.field; // last
        }

        static void count() {
            for (int turn = 0; turn < 5; turn++) limit = turn;
        }
    }
"""
EXPRESSIONS = [
    *("n + 2 * 3 - 1", "-n / 2", "-n % 2", "n / half", "big * big", "2147483647 + n", "-2147483648", "n << 33"),
    *("-n >>> 28", "-big >> 3", "~n & 0xFF | 0b11 ^ 010", "third", "third * 3", "1e7", "1.0E-4 * n", "100 / 3.0"),
    *(
        "half / 0",
        "0 / (half - half)",
        "5.5 % -2",
        "(int) 1e20",
        "(byte) 200",
        "(long) -half",
        "(char) (letter + 1) + 0",
    ),
    *("letter > 'a' && !(n == 8)", "n < 0 && n / 0 > 1", "n > 0 || nothing.equals(1)", "n > 5 ? small : 1_000"),
    *("boxed + 1", "boxed == 1000", "nothing == null", 'text + n + letter + half + nothing + "\\u0021"', '"" + list'),
    *("grid[0][1] + grid.length", "words[1] == null", "field + limit", "Things.limit", "Integer.MAX_VALUE"),
    *("text.substring(1, 3).toUpperCase()", "list.get(1) + list.size()", "list.contains(2)", "list.indexOf(boxed)"),
    *('map.get("k").left()', 'map.get("k").right().length()', "name()", "Math.max(n, half)", "Colour.RED.ordinal()"),
    *("pick(small) + pick(big) + pick(text) + pick(half) + pick(boxed)", "java.lang.String.valueOf(letter)"),
    *("failure instanceof RuntimeException", "text instanceof CharSequence", "nothing instanceof String"),
    *("((RuntimeException) failure).getMessage()", 'new StringBuilder("a").append(n).toString()', "(n) - 1"),
    *(
        'String.format("%d %s", n, text)',
        'String.format("none")',
        'String.join("-", text, "b")',
        "Arrays.asList(words).size()",
    ),
    *(f"everyday[{index}]" for index in range(12)),
]
MISTAKES = {
    "nonesuch": "nonesuch",
    "nonesuch()": "no method nonesuch",
    "text.nonesuch": "String has no field nonesuch",
    "text.substring(half)": "String has no method substring(double)",
    "nothing.hashCode()": "null has no hashCode()",
    "n / 0": "/ by zero",
    "grid[2]": "out of bounds",
    "list[0]": "use `get`",
    "list.get(9)": "IndexOutOfBoundsException",
    "n && true": "boolean",
    "n +": "incomplete",
    '"open': "unexpected",
    "9999999999": "too large",
    "list.forEach(x -> x)": "beyond",
    "Math": "is a class",
    "n = text": "String does not fit int",
    "text = list": "ArrayList does not fit String",
    "small = 300": "does not fit byte",
    "grid[0] = words": "does not fit int[]",
    "(" * 2000: "too deeply",
}


def test_expressions_and_values(zx):
    printing = "".join(f'System.out.println("=" + ({each}));' for each in EXPRESSIONS)
    source = textwrap.dedent(PROGRAM).replace("%s", printing).removeprefix("\n")
    zx.write("Things.java", source)
    lines = {text.partition("// ")[2]: number for number, text in enumerate(source.splitlines(), 1)}
    zx(f"launch Things.java -b Things.java:{lines['here']} --timeout 120 --set 'vmArgs=-Dfile.encoding=UTF-8'")
    javas = [each.removeprefix("=") for each in zx("output")["output"].splitlines()]
    assert {each: zx.value(each).strip('"') for each in EXPRESSIONS} == dict(zip(EXPRESSIONS, javas, strict=True))
    for expression, cause in MISTAKES.items():
        assert cause in zx.fails(f"print {expression}", "evaluation")["message"], expression

    names = zx("locals")["locals"]
    assert names.pop("everyday").startswith("[-12.50, 1E-9, ")
    assert names == {
        "this": "Things.Inner{}",
        "n": "7",
        "big": "1099511627776",
        "half": "0.5",
        "third": "0.33333334",
        "letter": "'x'",
        "small": "-3",
        "boxed": "1000",
        "text": '"text"',
        "nothing": "null",
        "grid": "[[1, 2], [3]]",
        "words": '["a", null]',
        "list": "[1, 2, 3]",
        "map": '{"k"=Things.Pair{left=1, right="é€"}}',
        "set": "[RED]",
        "others": "[[1, 2, 3], {1=2}, [2]]",
        "queue": "[1, 2, 3]",
        "shared": '{"a"=[1, 2, 3]}',
        "older": "[[1, 2, 3], [1, 2, 3], {}, '\\'']",
        "builder": '"so far"',
        "failure": 'IllegalStateException("bad")',
    }
    [entry] = zx("print --depth 2 map")["children"]
    assert (entry["name"], [each["name"] for each in entry["children"]]) == ('"k"', ["left", "right"])
    statics = zx("scopes --frame 1")["scopes"][1]
    assert pick(zx(f"variables {statics['ref']}")["variables"][0], "name", "value") == ("limit", "10")

    changes = {
        "small": "4",
        "half": "n",
        "boxed": "n + 1",
        "text": '"new"',
        "grid[1][0]": "9",
        "field": "6",
        "limit": "1",
    }
    for name, value in changes.items():
        zx(f"set {name} = {value}")
    zx("exec n += 1.5;")
    assert [zx.value(name) for name in (*changes, "n")] == ["4", "7.0", "8", '"new"', "9", "6", "1", "8"]
    check_watches(zx, lines)


def check_watches(zx, lines):
    for expression in ("n", "grid[0]"):
        assert "--until-changed" in zx.fails(f"watch {expression}", "unsupported")["hint"]
    for expression in ("nonesuch", "field + 1"):
        zx.fails(f"watch {expression}", "evaluation")
    assert (zx("watch field")["id"], zx("watch --frame 1 things.field")["id"]) == (2, 2)
    stop = zx("continue")
    assert pick(stop, "reason", "line", "note") == ("watchpoint", lines["ninth"], "field changed from 6 to 8.")
    assert zx.value("things.field") == "8", "the write is done, and another object's was passed over"

    zx("delete 2")
    zx("watch --if 'things.field < 9' things.field")
    zx(f"break {lines['ninth done']}")
    assert pick(zx("next"), "reason", "breakpoint") == ("breakpoint", 4), "finishing a write loses no hit"

    zx("delete --all")
    zx("watch --hit 99 limit")
    zx("watch --reads things.field")
    assert pick(zx("continue --timeout 60"), "reason", "line", "note") == ("watchpoint", lines["last"], None)
    assert [each["hits"] for each in zx("breakpoints")["breakpoints"]] == [10, 1], "each write of both threads"
    assert zx("continue")["exit_code"] == 0
