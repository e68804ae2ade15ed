import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from zipfile import ZipFile

import pytest

from recausal import InputError
from recausal.datasets.download import fetch_file
from recausal.datasets.manifest import CHECKSUMS, REMOTE_DIRECTORIES, list_component_files

FILE_NAME = "netsim/sim1.mat"
FILE_CONTENT = b"expected content"


class QueuedResponseHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.request_paths.append(self.path)
        status, body = self.server.responses.pop(0)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def server(monkeypatch):
    """A loopback HTTP server that sends its (status, body) `responses` in order."""
    monkeypatch.delenv("RECAUSAL_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setitem(CHECKSUMS, FILE_NAME, hashlib.sha256(FILE_CONTENT).hexdigest())
    with HTTPServer(("127.0.0.1", 0), QueuedResponseHandler) as http_server:
        http_server.request_paths = []
        http_server.url = f"http://127.0.0.1:{http_server.server_port}"
        threading.Thread(target=http_server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield http_server
        http_server.shutdown()


def test_download_is_retried_until_checksum_matches(server, tmp_path):
    server.responses = [(503, b""), (200, FILE_CONTENT[:-3]), (200, FILE_CONTENT)]
    output_path = tmp_path / FILE_NAME

    fetch_file(FILE_NAME, output_path, server.url, retry_delay_seconds=0)

    assert output_path.read_bytes() == FILE_CONTENT
    assert server.request_paths == [f"/{REMOTE_DIRECTORIES['netsim']}/sim1.mat"] * 3


def test_corrupt_download_raises_error_with_url_and_output_directory(server, tmp_path):
    server.responses = [(200, b"<html>sign in</html>")] * 3
    output_path = tmp_path / FILE_NAME

    with pytest.raises(InputError, match=rf"(?s)corrupt.*{server.url}/.*sim1.mat.*{tmp_path}/netsim/"):
        fetch_file(FILE_NAME, output_path, server.url, retry_delay_seconds=0)

    assert not output_path.exists()


def test_local_copy_is_verified_and_used_without_download(server, tmp_path, monkeypatch):
    monkeypatch.setenv("RECAUSAL_DATA", str(tmp_path))
    local_path = tmp_path / FILE_NAME
    local_path.parent.mkdir()
    local_path.write_bytes(FILE_CONTENT)
    output_path = tmp_path / "copy"

    fetch_file(FILE_NAME, output_path, server.url)

    assert output_path.read_bytes() == FILE_CONTENT
    assert server.request_paths == []

    local_path.write_bytes(b"modified")
    with pytest.raises(InputError, match=r"sim1\.mat is corrupt"):
        fetch_file(FILE_NAME, output_path, server.url)


def test_pair_suite_is_written_as_one_archive_with_one_checksum(server, tmp_path, monkeypatch):
    suite_name = "pairs/LS.zip"
    components = list_component_files(suite_name)
    (tmp_path / components[0]).parent.mkdir(parents=True)
    for component in components:
        (tmp_path / component).write_text(component)
    monkeypatch.setenv("RECAUSAL_DATA", str(tmp_path))
    monkeypatch.setitem(CHECKSUMS, suite_name, hashlib.sha256("".join(components).encode()).hexdigest())
    output_path = tmp_path / "LS.zip"

    fetch_file(suite_name, output_path, server.url)

    with ZipFile(output_path) as archive:
        assert archive.read("pair_50.txt").decode() == components[-1]

    (tmp_path / components[7]).write_text("modified")
    with pytest.raises(InputError, match="corrupt"):
        fetch_file(suite_name, output_path, server.url)
