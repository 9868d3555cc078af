"""The two uses of busybox's nc that the launcher has, on loopback alone. Run as a script.

nc -ll -p PORT ADDRESS -e PROGRAM...      nc -w SECONDS ADDRESS PORT -e PROGRAM...
"""

import os
import signal
import socket
import sys
from typing import NoReturn


def _become(program: list[str], connection: socket.socket) -> NoReturn:
    connection.setblocking(True)
    for descriptor in (0, 1):
        os.dup2(connection.fileno(), descriptor)
    for number in (signal.SIGPIPE, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program[0], program)


def main(arguments: list[str]) -> None:
    options, program = arguments[:4], arguments[5:]
    listens = options[0] == "-ll"
    address, port = (options[3], options[2]) if listens else (options[2], options[3])
    if socket.inet_aton(address)[0] != 127:
        sys.exit(f"nc: {address} is not on loopback")
    if not listens:
        _become(program, socket.create_connection((address, int(port)), int(options[1])))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    server = socket.create_server((address, int(port)))
    while True:
        with server.accept()[0] as connection:
            if os.fork() == 0:
                _become(program, connection)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except OSError as error:
        sys.exit(f"nc: {error}")
