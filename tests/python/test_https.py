"""Downloads over TLS, from a server on loopback."""

import functools
import http.server
import ssl
import subprocess
import threading

import trustme
from conftest import BINARY


def test_a_mirror_is_trusted_only_with_a_known_certificate(reference, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "known.pem")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    files = functools.partial(
        http.server.SimpleHTTPRequestHandler, directory=reference / "data/upstream"
    )
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def download(roots):
            mirror = f"https://127.0.0.1:{server.server_port}"
            command = [BINARY, "download", "cora", "--offline", "--mirror", mirror]
            environment = {"SSL_CERT_FILE": roots}
            return subprocess.run(
                command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
            )

        refused = download("other.pem")
        assert refused.returncode == 1 and "certificate" in refused.stderr
        assert download("known.pem").returncode == 0
        server.shutdown()
