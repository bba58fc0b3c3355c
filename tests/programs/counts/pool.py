"""pool.py START_METHOD PLUGIN: prints the size of an OpenMP team in each of three workers."""

import ctypes
import multiprocessing
import sys


def show_team(plugin, barrier):
    barrier.wait()
    size = ctypes.CDLL(plugin).plugin_team()
    sys.stdout.write(f"{size}\n")
    barrier.wait()


if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    barrier = context.Barrier(3)
    workers = [context.Process(target=show_team, args=(sys.argv[2], barrier)) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
