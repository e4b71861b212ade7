"""A small TLS proxy on loopback, in front of a test's own server."""

import http.client
import ssl
import subprocess
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import httpx2

NAME = "label.localhost"


def _certify(folder):
    key, certificate = folder / "proxy.key", folder / "proxy.pem"
    options = f"-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={NAME}"
    alias = "subjectAltName=IP:127.0.0.1"
    command = ["openssl", "req", *options.split(), "-addext", alias, "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    return certificate, key


@contextmanager
def tls_proxy(server, *, source="127.0.0.1", keeps_host=True, forwards=True):
    """Yields a function that makes a browser at a loopback address. It asks the proxy for `NAME`."""

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            headers = {name.lower(): value for name, value in self.headers.items()}
            if not keeps_host:
                del headers["host"]
            if forwards:
                chain = [*self.headers.get_all("x-forwarded-for", []), self.client_address[0]]
                headers |= {"x-forwarded-for": ", ".join(chain), "x-forwarded-proto": "https"}
            body = self.rfile.read(int(headers.get("content-length", 0)))
            with closing(http.client.HTTPConnection("127.0.0.1", server.port, 400, (source, 0))) as inner:
                inner.request(self.command, self.path, body, headers)
                answer = inner.getresponse()
                self.send_response_only(answer.status)
                for name, value in answer.getheaders():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(answer.read())

        do_GET = do_POST = relay

    certificate, key = _certify(server.data_dir)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def browser(address="127.0.0.1"):
        trust = ssl.create_default_context(cafile=certificate)
        transport = httpx2.HTTPTransport(verify=trust, local_address=address)
        url = f"https://127.0.0.1:{proxy.server_port}"
        return httpx2.Client(base_url=url, transport=transport, headers={"Host": NAME}, timeout=400)

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
        Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield browser
        finally:
            proxy.shutdown()
