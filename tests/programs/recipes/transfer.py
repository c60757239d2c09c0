"""Moves money both ways at once, with a bug: the locks are taken in opposite orders."""
import threading

locks = {"alice": threading.Lock(), "bob": threading.Lock()}
both_have_begun = threading.Barrier(2)


def transfer(source, target):
    with locks[source]:
        both_have_begun.wait()
        with locks[target]:
            print(source, "paid", target)


threading.Thread(target=transfer, args=("bob", "alice")).start()
transfer("alice", "bob")
