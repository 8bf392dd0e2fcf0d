"""Remotes on real servers on loopback: MinIO, which must be on the PATH, and HTTPS."""

import functools
import http.client
import http.server
import shutil
import ssl
import subprocess
import threading

import pytest
import trustme
from conftest import User, free_port, wait_for

KEY, SECRET = "test-access-key", "test-secret-key"
SMALL = ["--set", "model=gcn", "--set", "method=gr", "--set", "level=3", "--set", "epochs=5"]


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    """The endpoint of a server with the bucket `lab`."""
    folder, port = tmp_path_factory.mktemp("minio"), free_port()
    (folder / "data/lab").mkdir(parents=True)
    environment = {
        "HOME": str(folder),
        "MINIO_ROOT_USER": KEY,
        "MINIO_ROOT_PASSWORD": SECRET,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    command = [shutil.which("minio"), "server", "--address", f"127.0.0.1:{port}", folder / "data"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server:

        def ready():
            try:
                connection = http.client.HTTPConnection("127.0.0.1", port)
                connection.request("GET", "/minio/health/cluster")
                return connection.getresponse().status == 200
            except OSError:
                return False

        try:
            wait_for(ready)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def keys(endpoint, secret=SECRET):
    return {"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": secret}


def serve(handler, context=None):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    if context:
        server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


def test_the_default_pipeline_is_computed_once_for_the_team(minio, tmp_path):
    first, puller = (User(tmp_path / name, keys(minio)) for name in ["first", "puller"])
    tasks = first("run", "--json")["tasks"]
    first("push", "s3://lab/default")
    puller("pull", "s3://lab/default")

    # This one has a profile, and fetches as needed.
    lazy = User(tmp_path / "lazy", {"AWS_PROFILE": "team", "RENORM_REMOTE": "s3://lab/default"})
    (lazy.folder / ".aws").mkdir()
    (lazy.folder / ".aws/config").write_text(f"[profile team]\nendpoint_url = {minio}\n")
    (lazy.folder / ".aws/credentials").write_text(
        f"[team]\naws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}\n"
    )
    for user in [puller, lazy]:
        summary = user("run", "--json")
        assert (summary["ran"], summary["cached"]) == (0, tasks)
        assert user("results", "-f", "json") == first("results", "-f", "json")
    assert not (lazy.folder / ".renorm/artifacts").exists()
    assert "0 different" in lazy("verify", "--recompute", "--stage", "score")
    for file in tmp_path.glob("*/.renorm/**/*.json"):
        assert KEY not in file.read_text() and SECRET not in file.read_text()


def test_a_large_artifact_goes_in_parts_and_an_eviction_follows(minio, tmp_path):
    first, second = (User(tmp_path / name, keys(minio)) for name in ["first", "second"])
    first("generate", "--nodes", 600_000, "-o", "data")
    sizes = [file.stat().st_size for file in first.folder.glob(".renorm/artifacts/*/*")]
    assert max(sizes) > 8 << 20
    first("push", "s3://lab/large")
    second("pull", "s3://lab/large")
    second("verify", second("runs", "--json")[0]["id"])

    second("evict", "--stage", "generate")
    second("push", "s3://lab/large")
    first("pull", "s3://lab/large")
    assert "1 eviction" in first.said


def test_wrong_keys_cost_one_message_that_does_not_hold_them(minio, tmp_path):
    user = User(tmp_path, keys(minio, secret="wrong-secret"))
    user("run", *SMALL, "--remote", "s3://lab/default")
    assert user.said.count("without the remote") == 1
    user("push", "s3://lab/default", status=2)
    assert "403" in user.said and "wrong-secret" not in user.said and KEY not in user.said


def test_instance_credentials_are_asked_for_only_when_configured(minio, tmp_path):
    asked = []

    class Metadata(http.server.BaseHTTPRequestHandler):
        def do_PUT(self):
            asked.append(self.path)
            self.send_error(404)

    mock = f"http://127.0.0.1:{serve(Metadata)}"
    user = User(tmp_path, {"AWS_ENDPOINT_URL": minio, "AWS_METADATA_ENDPOINT": mock})
    user("pull", "s3://lab/default", status=2)
    assert not asked
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/config").write_text("[default]\ncredential_source = Ec2InstanceMetadata\n")
    user("pull", "s3://lab/default", status=2)
    assert asked


def test_a_killed_download_over_https_goes_on_from_where_it_was(tmp_path):
    first = User(tmp_path / "first")
    first("generate", "--nodes", 100_000, "-o", "data")
    first("push", tmp_path / "site")
    largest = max(tmp_path.glob("site/artifacts/*/*"), key=lambda file: file.stat().st_size)
    content, offsets = largest.read_bytes(), []
    half = len(content) // 2

    class Stalling(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if not self.path.endswith(largest.name):
                return super().do_GET()
            start = int(self.headers.get("Range", "bytes=0-")[6:].split("-")[0])
            offsets.append(start)
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", len(content) - start)
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
            self.end_headers()
            self.wfile.write(content[start:] if start else content[:half])
            if not start:
                self.connection.recv(1)

    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "roots.pem")
    port = serve(functools.partial(Stalling, directory=tmp_path / "site"), context)
    second = User(tmp_path / "second", {"SSL_CERT_FILE": str(tmp_path / "roots.pem")})

    with second.start("pull", f"https://127.0.0.1:{port}") as child:
        part = second.folder / f".renorm/tmp/{largest.stem}.part"
        wait_for(lambda: part.exists() and part.stat().st_size == half)
        child.kill()
    second("pull", f"https://127.0.0.1:{port}")
    assert offsets == [0, half]
    second("verify", second("runs", "--json")[0]["id"])
