"""What a build runs in place of nvcc: it hands the call to `bisect`, and does as it is told.

To start fast, it is run as a script by `python -I -S` and imports next to nothing.
"""

import _socket
import marshal
import os
import sys


def main() -> None:
    bisect = _socket.socket(_socket.AF_UNIX)
    bisect.connect(sys.argv[1])
    bisect.sendall(marshal.dumps((os.getcwd(), sys.argv[2:], dict(os.environ))))  # noqa: PTH109
    bisect.shutdown(_socket.SHUT_WR)
    answer = b"".join(iter(lambda: bisect.recv(1 << 16), b""))
    status, output, command, environment = marshal.loads(answer)
    sys.stderr.buffer.write(output)
    sys.stderr.flush()
    if command:
        os.execve(command[0], command, environment)
    sys.exit(status)


if __name__ == "__main__":
    main()
