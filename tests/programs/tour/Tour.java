// The conformance suite's program. Its first argument names a scene; comments mark the lines that tests name.
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.Semaphore;

public class Tour {
    static class Point {
        int x = 3, y = 4;
    }

    static class Ring {
        Ring next = this;
    }

    static final Semaphore lock = new Semaphore(0);
    static final AtomicInteger arrived = new AtomicInteger();

    static int square(int n) {
        int result = n * n; // @square
        return result;
    }

    static int total(int count) {
        int sum = 0; // @begin
        Point point = new Point();
        String name = "zx";
        for (int i = 0; i < count; i++) {
            // @comment
            int part = square(i); // @call
            sum += part; // @add
        }
        System.out.println("sum " + sum); // @print
        if (sum < 0) // @printed
            System.out.println("never"); // @never
        return sum;
    }

    static void portrait(String[] arguments) {
        for (int n = 1; n < arguments.length; n++)
            System.out.println("[" + arguments[n] + "]");
        System.out.println(System.getenv("TOUR_WORD") + " " + System.getProperty("user.dir"));
        System.err.println("to stderr");
        System.exit(3);
    }

    static void echo() throws Exception {
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
        System.out.print("Name? ");
        System.out.println("Hello " + lines.readLine());
        System.out.println(lines.lines().count() + " more");
    }

    static void noise() throws Exception {
        for (int n = 0; n < 3000; n++)
            System.out.println("line " + n);
        System.out.write("\033[31mred\033[0m \377\r\n".getBytes("ISO-8859-1"));
    }

    static int crash(int code) {
        return Integer.parseInt("x" + code); // @crash
    }

    static void tick(int n) throws Exception {
        Files.write(Path.of("ticks"), new byte[0]); // @tick
        Thread.sleep(5);
    }

    static void spin() throws Exception {
        System.out.println("spinning");
        for (int n = 0; ; n++)
            tick(n);
    }

    static void hold() {
        arrived.incrementAndGet();
        lock.acquireUninterruptibly(); // @blocked
    }

    static void deadlock() throws Exception {
        for (int n = 0; n < 20; n++)
            new Thread(Tour::hold).start();
        while (arrived.get() < 20)
            Thread.sleep(1);
        System.out.println("stuck");
        lock.acquire(); // @stuck
    }

    static void meet(int who) {
        for (arrived.incrementAndGet(); arrived.get() < 4; ) {}
        int met = who + 1; // @meet
    }

    static void race() {
        for (int who : new int[] {0, 1, 2, 3})
            new Thread(() -> meet(who)).start();
    }

    static int forever() {
        while (true)
            arrived.get();
    }

    static int bottom() {
        String text = "x".repeat(5000000);
        int[] numbers = java.util.stream.IntStream.range(0, 1000000).toArray();
        Ring cycle = new Ring();
        int small = 7;
        return small; // @bottom
    }

    static int dive(int depth) {
        if (depth == 0)
            return bottom();
        return dive(depth - 1) + 1;
    }

    public static void main(String[] arguments) throws Exception {
        String scene = arguments[0];
        if (scene.equals("sum"))
            total(5); // @total
        if (scene.equals("portrait")) portrait(arguments);
        if (scene.equals("echo")) echo();
        if (scene.equals("noise")) noise();
        if (scene.equals("crash")) crash(7);
        if (scene.equals("killed")) new ProcessBuilder("sh", "-c", "kill -9 $PPID").start().waitFor();
        if (scene.equals("spin")) spin();
        if (scene.equals("deadlock")) deadlock();
        if (scene.equals("race")) race();
        if (scene.equals("monsters")) dive(5000);
    }
}
