"""A TCP relay on loopback, to cut, drop, slow or lengthen a link."""

import contextlib
import queue
import socket
import threading
import time

BUFFER_SECONDS = 0.02


class Connection:
    def __init__(self, *ends):
        self.ends = ends
        self.dropped = False
        self.over = threading.Event()

    def cut(self):
        self.over.set()
        for end in self.ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Relay:
    def __init__(self, target):
        host, port = target.rsplit(":", 1)
        self.target = (host, int(port))
        self.listener = socket.create_server(("127.0.0.1", 0))
        # Loopback's own buffer would hide that a sender is stuck.
        self.listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.bits_per_second = None
        # In seconds, each way.
        self.delay = 0
        # Both ways.
        self.bytes = 0
        # Once that many have passed, the open connections are dropped.
        self.drop_at = None
        self.connections = []
        self.threads = [threading.Thread(target=self.accept)]
        self.threads[0].start()

    def cut(self):
        """Ends the open connections, as both sides notice at once."""
        for connection in self.connections:
            connection.cut()

    def drop(self):
        """Takes and delivers nothing more on the open connections, and tells neither side."""
        for connection in self.connections:
            connection.dropped = True

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.threads[0].join()
        self.listener.close()
        self.cut()
        for thread in self.threads:
            thread.join()
        for connection in self.connections:
            for end in connection.ends:
                end.close()

    def accept(self):
        while True:
            try:
                near, _ = self.listener.accept()
            except OSError:
                return
            try:
                far = socket.create_connection(self.target)
            except OSError:
                near.close()
                continue
            self.connections.append(Connection(near, far))
            for source, sink in ((near, far), (far, near)):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                under_way = queue.SimpleQueue()
                for work, arguments in (
                    (self.take, (self.connections[-1], source, under_way)),
                    (self.deliver, (self.connections[-1], under_way, sink)),
                ):
                    self.threads.append(threading.Thread(target=work, args=arguments))
                    self.threads[-1].start()

    def take(self, connection, source, under_way):
        """Reads no faster than the link sends, and notes when each piece is due."""
        sent = 0
        with contextlib.suppress(OSError):
            while data := source.recv(16384):
                self.bytes += len(data)
                if self.drop_at and self.bytes > self.drop_at:
                    self.drop_at = None
                    self.drop()
                if connection.dropped:
                    connection.over.wait()
                now = time.monotonic()
                sent = max(sent, now) + 8 * len(data) / (self.bits_per_second or float("inf"))
                under_way.put((sent + self.delay, data))
                if sent - now > BUFFER_SECONDS:
                    time.sleep(sent - now - BUFFER_SECONDS)
        under_way.put(None)

    def deliver(self, connection, under_way, sink):
        with contextlib.suppress(OSError):
            for due, data in iter(under_way.get, None):
                if (early := due - time.monotonic()) > 0:
                    time.sleep(early)
                if not connection.dropped:
                    sink.sendall(data)
        if not connection.dropped:
            connection.cut()
