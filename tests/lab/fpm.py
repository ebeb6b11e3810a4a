"""PHP-FPM with one worker, and the web server's half of FastCGI."""

import socket
import struct
from collections.abc import Mapping
from pathlib import Path

from lab.components import install
from lab.php import SYSTEM_VERSION


def command(path: Path) -> list[str | Path]:
    """Listens on the Unix socket `path`. Stop it with SIGTERM: SIGKILL leaves its worker behind."""
    install("php-fpm")
    config = path.with_name("fpm.conf")
    pool = f"[www]\nlisten = {path}\npm = static\npm.max_children = 1"
    config.write_text(f"error_log = {path.with_name('fpm.log')}\n{pool}")
    return [f"/usr/sbin/php-fpm{SYSTEM_VERSION}", "-F", "-R", "-y", config]


def request(path: Path, variables: Mapping[str, str]) -> str:
    """The body of the response."""

    def record(kind: int, content: bytes = b"") -> bytes:
        return struct.pack(">BBHHxx", 1, kind, 1, len(content)) + content

    pairs = b"".join(
        struct.pack(">II", 1 << 31 | len(key), 1 << 31 | len(value)) + (key + value).encode()
        for key, value in variables.items()
    )
    begin, parameters, stdin, stdout = 1, 4, 5, 6
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(str(path))
        server.sendall(record(begin, struct.pack(">H6x", 1)) + record(parameters, pairs))
        server.sendall(record(parameters) + record(stdin))
        stream, response = server.makefile("rb"), b""
        while header := stream.read(8):
            kind, length, padding = struct.unpack(">xBxxHBx", header)
            content = stream.read(length + padding)[:length]
            response += content if kind == stdout else b""
    return response.decode().partition("\r\n\r\n")[2]
