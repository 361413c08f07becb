"""An HTTP proxy to loopback, which lists the addresses that it was asked for."""

import contextlib
import select
import socket
import socketserver
import threading


class Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        target = self.rfile.readline().split()[1].decode()
        while self.rfile.readline().strip():
            pass
        self.server.asked.append(target)
        if self.server.refuses:
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\n\r\n")
            return
        address = ("127.0.0.1", int(target.split(":")[1]))
        with contextlib.suppress(OSError), socket.create_connection(address) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            ends = {self.connection: far, far: self.connection}
            while data := (ready := select.select(ends, [], [])[0][0]).recv(1 << 16):
                ends[ready].sendall(data)


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Tunnel)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.asked = []
        self.refuses = False
        threading.Thread(target=self.serve_forever).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
