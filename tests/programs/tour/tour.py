"""The conformance suite's program. Its first argument names a scene; comments mark the lines that tests name."""

import json
import os
import signal
import sys
import threading
import time
from dataclasses import dataclass


@dataclass
class Point:
    x: int
    y: int


def square(n):
    result = n * n  # @square
    return result


def total(count):
    sum = 0  # @begin
    point = Point(3, 4)
    name = "zx"
    for i in range(count):
        # @comment
        part = square(i)  # @call
        sum += part  # @add
    print("sum", sum)  # @print
    if sum < 0:  # @printed
        print("never")  # @never
    return sum


def portrait(arguments):
    for each in arguments:
        print(f"[{each}]")
    print(os.environ.get("TOUR_WORD"), os.getcwd(), flush=True)
    print("to stderr", file=sys.stderr)
    sys.exit(3)


def echo():
    print("Hello", input("Name? "), flush=True)
    print(len(sys.stdin.readlines()), "more")


def noise():
    for n in range(3000):
        print("line", n, flush=True)
    os.write(1, b"\x1b[31mred\x1b[0m \xff\r\n")


def crash(code):
    return json.loads("{")  # @crash


def tick(n):
    open("ticks", "w").close()  # @tick
    time.sleep(0.005)


def spin():
    print("spinning", flush=True)
    for n in range(10**9):
        tick(n)


def hold(lock, ready):
    ready.release()
    lock.acquire()  # @blocked


def deadlock():
    lock, ready = threading.Lock(), threading.Semaphore(0)
    lock.acquire()
    for _ in range(20):
        threading.Thread(target=hold, args=(lock, ready)).start()
        ready.acquire()
    print("stuck", flush=True)
    lock.acquire()  # @stuck


def meet(who, barrier):
    barrier.wait()
    met = who + 1  # @meet
    return met


def race():
    barrier = threading.Barrier(4)
    threads = [threading.Thread(target=meet, args=(who, barrier)) for who in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def forever():
    while True:
        pass


def bottom():
    text = "x" * 5_000_000
    numbers = list(range(1_000_000))
    cycle = []
    cycle.append(cycle)
    small = 7
    return small  # @bottom


def dive(depth):
    if depth == 0:
        return bottom()
    return dive(depth - 1) + 1


def main(scene, arguments):
    if scene == "sum":
        total(5)  # @total
    elif scene == "portrait":
        portrait(arguments)
    elif scene == "crash":
        crash(7)
    elif scene == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    elif scene == "monsters":
        sys.setrecursionlimit(10_000)
        dive(5000)
    else:
        globals()[scene]()


main(sys.argv[1], sys.argv[2:])
