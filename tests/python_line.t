#!/usr/bin/env bash
# Calls carry the line of the user's own code.
source "$(dirname "$0")/lib/tap.sh"
source "$ROOT/tests/lib/python_line.sh"

needs python3
python=$(python3 -c 'import sys; print(sys.executable)')

for file in train.py entraîné.py 训练.py 🚂.py; do
    check "the lines of $file" names_the_lines "$python" "$file"
done

blames_no_bootstrap() {
    printf '%s\n' 'import multiprocessing, os' 'if __name__ == "__main__":' \
        '    context = multiprocessing.get_context("spawn")' \
        '    context.Process(target=os.sched_setaffinity, args=(0, os.sched_getaffinity(0))).start()' >main.py
    shim "$python" main.py
    events --kind set_affinity | json_is - 'map(.python)' '[null]'
}
check "multiprocessing's own -c code is not the user's" blames_no_bootstrap

survives_shutdown() {
    shim "$python" -c 'import ctypes, os, threading
libc, mask, running = ctypes.CDLL(None), bytes([255] * 128), threading.Semaphore(0)
def pin():
    running.release()
    while True: libc.sched_setaffinity(0, 128, mask)
for _ in range(4): threading.Thread(target=pin, daemon=True).start(); running.acquire()'
    events --kind thread_start | json_is - 'map(.python) | unique' '["<string>:6"]'
}
check 'daemon threads may call while the interpreter shuts down' survives_shutdown

finish
