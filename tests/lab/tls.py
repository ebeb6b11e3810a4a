"""A certificate authority that nothing else trusts, for the brokers' TLS listeners."""

from dataclasses import dataclass
from pathlib import Path

from lab.process import capture
from lab.recipe import Recipe, require


@dataclass(frozen=True)
class Certificates(Recipe):
    """`ca.pem`, and `server.pem` with `server.key`.

    The certificate names only `localhost`, so a client that dials 127.0.0.1 meets a wrong name.
    """

    def build(self, folder: Path) -> None:
        require("openssl", "install Debian's openssl")
        folder.mkdir(mode=0o700)
        request = "openssl req -x509 -newkey rsa:2048 -nodes -days 3650"
        authority = (
            "-subj /CN=crossqueue-lab -addext keyUsage=keyCertSign -keyout ca.key -out ca.pem"
        )
        server = (
            "-subj /CN=localhost -CA ca.pem -CAkey ca.key -keyout server.key -out server.pem"
            " -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
        )
        for subject in (authority, server):
            capture(f"{request} {subject}".split(), cwd=folder)
        (folder / "ca.key").unlink()
