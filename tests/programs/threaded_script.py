"""A script for Score-P's Python binding."""

import threading

import scorep.user


def step(number):
    return number * number


def work():
    with scorep.user.region("batch"):
        for number in range(5):
            step(number)


threads = [threading.Thread(target=work) for _ in range(2)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
with scorep.user.region("summary"):
    scorep.user.parameter_int("threads", len(threads))
print("done")
