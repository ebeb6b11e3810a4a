"""A loopback relay to the lab's brokers, whose connections a test can cut or silence."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Link:
    def __init__(self, client, server):
        self.client, self.server, self.silent = client, server, False
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def cut(self):
        for end in (self.client, self.server):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Proxy:
    def __init__(self):
        self._listeners, self._links, self._lock = [], [], threading.Lock()
        self._bytes_left, self._action = 0, None
        self.sprung = threading.Event()
        # While this is set, a new connection is accepted and never served.
        self.stalled = False

    def to(self, url):
        """A URL that reaches the same broker through the relay."""
        listener, port = socket.create_server(("127.0.0.1", 0)), urlsplit(url).port
        self._listeners.append(listener)
        threading.Thread(target=self._accept, args=(listener, port), daemon=True).start()
        return url.replace(f":{port}", f":{listener.getsockname()[1]}")

    def after(self, count, action):
        """Runs `action` once clients have sent so many more bytes, while those are unanswered."""
        self.sprung.clear()
        self._bytes_left, self._action = count, action

    def cut(self):
        for link in self._links:
            link.cut()

    def silence(self):
        """Drops the present connections as a firewall would, telling neither end."""
        for link in self._links:
            link.silent = True

    def stall(self):
        self.stalled = True
        self.silence()

    def close(self):
        for listener in self._listeners:
            listener.shutdown(socket.SHUT_RDWR)
            listener.close()
        self.cut()

    def _accept(self, listener, port):
        with suppress(OSError):
            while True:
                client = listener.accept()[0]
                try:
                    link = Link(client, socket.create_connection(("127.0.0.1", port)))
                except OSError:
                    client.close()
                    continue
                link.silent = self.stalled
                self._links.append(link)
                for ends in ((link.client, link.server), (link.server, link.client)):
                    threading.Thread(target=self._pump, args=(link, *ends), daemon=True).start()

    def _pump(self, link, source, target):
        with suppress(OSError):
            while (data := source.recv(1 << 16)) and not link.silent:
                target.sendall(data)
                if source is link.client:
                    self._count(len(data))
        if not link.silent:
            link.cut()

    def _count(self, count):
        with self._lock:
            self._bytes_left -= count
            if self._action and self._bytes_left <= 0:
                action, self._action = self._action, None
                action()
                self.sprung.set()
