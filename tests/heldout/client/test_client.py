"""The `Client` class, its credentials and its serialisation of predictions."""

import csv
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

import numpy as np
import pandas as pd
import pytest

from heldout import Client
from heldout.client import ClientError, Refused
from heldout.client.credentials import Credentials, find_credentials, normalise_site_url, save_credentials
from heldout.client.predictions import serialize_predictions
from tests.support.site import find_free_port


@pytest.fixture(autouse=True)
def empty_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "HELDOUT_URL", "HELDOUT_TOKEN"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def heldout_client(student):
    return Client(student.url, student.token)


def parse_csv(content):
    return list(csv.reader(content.decode().splitlines()))


@contextmanager
def open_faulty_relay(site, request_marker, after_bytes):
    """Yield the URL of a TCP relay to `site`, and the list of the requests that contain `request_marker`.

    The relay closes the connection `after_bytes` into the response to the first of those requests.
    """
    requests = []

    class Relay(socketserver.BaseRequestHandler):
        remaining_bytes = float("inf")

        def handle(self):
            with socket.create_connection(("127.0.0.1", site.port)) as upstream:
                threading.Thread(target=self.forward_requests, args=[upstream], daemon=True).start()
                while (block := upstream.recv(2**16)) and len(block) <= self.remaining_bytes:
                    self.remaining_bytes -= len(block)
                    self.request.sendall(block)
                self.request.shutdown(socket.SHUT_RDWR)

        def forward_requests(self, upstream):
            with suppress(OSError):
                while block := self.request.recv(2**16):
                    if request_marker in block:
                        self.remaining_bytes = float("inf") if requests else after_bytes
                        requests.append(block)
                    upstream.sendall(block)
                upstream.shutdown(socket.SHUT_RDWR)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_address[1]}", requests
        relay.shutdown()


def test_submit_gives_same_score_for_every_input_type(competition, heldout_client, tmp_path):
    frame = pd.DataFrame({"Id": competition.task.solution["Id"], "target": competition.task.predicted})
    shuffled = frame.sample(frac=1, random_state=0)
    frame.to_csv(tmp_path / "mine.csv", index=False)
    representations = [
        tmp_path / "mine.csv",
        shuffled,
        shuffled.set_index("Id"),
        shuffled.set_index("Id")["target"],
    ]
    representations += [competition.task.predicted, competition.task.predicted.tolist(), frame["target"]]
    assert {heldout_client.submit(competition.slug, predictions) for predictions in representations} == {
        competition.expected_score
    }

    leaderboard = heldout_client.leaderboard(competition.slug).set_index("team")
    own_row = leaderboard.loc[heldout_client.competition(competition.slug)["you"]["team"]]
    assert (own_row["score"], own_row["entries"]) == (competition.expected_score, len(representations))


def test_serialize_predictions_accepts_bytes_and_dictionary():
    for predictions in (b"Id,y\n4,a\n", {"Id": [4], "y": ["a"]}):
        assert parse_csv(serialize_predictions(predictions, bytes)[1]) == [["Id", "y"], ["4", "a"]]


def test_serialize_predictions_copies_sample_ids_and_columns_verbatim():
    sample = "\ufeffid;cat;dog\n007;0,5;0,5\nNA;0,5;0,5\n".encode()
    _, content = serialize_predictions(np.array([[0.1, 0.9], [1 / 3, 2 / 3]]), lambda: sample)
    assert parse_csv(content) == [["id", "cat", "dog"], ["007", "0.1", "0.9"], ["NA", str(1 / 3), str(2 / 3)]]


@pytest.mark.parametrize(("sample", "id_column"), [(b"y,Id\n0,4\n0,9\n", "Id"), (b",y\n4,0\n9,0\n", "")])
def test_serialize_predictions_finds_unnamed_or_later_id_column(sample, id_column):
    assert parse_csv(serialize_predictions([1, 2], lambda: sample)[1]) == [
        [id_column, "y"],
        ["4", "1"],
        ["9", "2"],
    ]


@pytest.mark.parametrize(
    "values",
    [
        [True, False],
        ["a,b", 'say "hi"'],
        ["cat", None],
        [1, "two"],
        [0.25, np.nan],
        pd.Categorical(["x", "y"]),
    ],
    ids=str,
)
def test_serialize_predictions_writes_same_cells_as_pandas(values):
    frame = pd.DataFrame({"y": values}, index=pd.to_datetime(["2030-01-01", "2030-01-02"]).rename("day"))
    assert parse_csv(serialize_predictions(frame, bytes)[1]) == parse_csv(frame.to_csv().encode())


@pytest.mark.parametrize("shape", [(3,), (2, 2), (1, 2), (2, 1, 1), ()])
def test_serialize_predictions_rejects_wrong_shape(shape):
    with pytest.raises(ClientError, match="2 rows of y, but the array's shape is"):
        serialize_predictions(np.zeros(shape), lambda: b"id,y\n1,0\n2,0\n")


def test_invalid_file_raises_refused_and_uses_no_quota(competition, heldout_client):
    for action in (heldout_client.check, heldout_client.submit):
        with pytest.raises(Refused, match="ids are missing") as error_info:
            action(competition.slug, pd.DataFrame({"Id": [1200], "target": [3]}))
        assert [problem["code"] for problem in error_info.value.problems] == ["missing_ids"]
    assert heldout_client.quota(competition.slug)["used_today"] == 0


def test_daily_limit_error_has_reset_time(competition, heldout_client):
    for _ in range(heldout_client.quota(competition.slug)["remaining"]):
        heldout_client.upload(competition.slug, competition.task.predicted, wait=False)
    with pytest.raises(Refused) as error_info:
        heldout_client.submit(competition.slug, competition.task.predicted)
    assert error_info.value.code == "daily_limit"
    assert error_info.value.resets_at == pd.Timestamp(heldout_client.quota(competition.slug)["resets_at"])


def test_submit_polls_when_long_poll_ends_early(competition, heldout_client, monkeypatch):
    monkeypatch.setattr("heldout.client.client.LONG_POLL_SECONDS", 0)
    assert heldout_client.submit(competition.slug, competition.task.predicted) == competition.expected_score


def test_retry_after_lost_response_creates_one_submission(site, competition, student):
    with open_faulty_relay(site, b"POST /", after_bytes=0) as (url, post_requests):
        assert (
            Client(url, student.token).submit(competition.slug, competition.task.predicted)
            == competition.expected_score
        )
    assert (len(post_requests), len(competition.list_submissions(student))) == (2, 1)


def test_download_resumes_and_skips_unchanged_files(site, competition, student, tmp_path):
    name, weights = "päivä 1 #%?.bin", np.random.default_rng(0).bytes(2**21)

    def replace_data_file(content):
        assert competition.instructor.post(
            f"competitions/{competition.slug}/files/", files={"file": (name, content)}
        ).ok

    replace_data_file(weights)
    with open_faulty_relay(site, b".bin HTTP", after_bytes=2**20) as (url, get_requests):
        heldout_client = Client(url, student.token)
        for _ in range(2):
            output_directory = heldout_client.download(competition.slug, tmp_path / "data")
        assert (output_directory / name).read_bytes() == weights
        assert [b"\r\nRange: bytes=" in request for request in get_requests] == [False, True]

        replace_data_file(weights[::-1])
        assert (heldout_client.download(competition.slug, output_directory) / name).read_bytes() == weights[
            ::-1
        ]
    assert {path.name for path in output_directory.iterdir()} == {
        name,
        "sample_submission.csv",
        *competition.task.files,
    }


def test_find_credentials_pairs_token_only_with_its_server(monkeypatch):
    first, second, third = (f"http://127.0.0.1:{port}" for port in (1, 2, 3))
    save_credentials(Credentials(first, "saved"))
    assert find_credentials() == find_credentials(f"{first}/c/robots/") == Credentials(first, "saved")

    monkeypatch.setenv("HELDOUT_URL", second)
    with pytest.raises(ClientError, match="heldout login"):
        find_credentials()
    monkeypatch.setenv("HELDOUT_TOKEN", "named")
    assert (find_credentials().token, find_credentials(first).token) == (
        "named",
        "saved",
    )
    with pytest.raises(ClientError, match="heldout login"):
        find_credentials(third)


def test_normalise_site_url_defaults_to_https_except_on_loopback():
    assert normalise_site_url("heldout.example.edu/c/robots") == "https://heldout.example.edu"
    assert normalise_site_url("localhost:8000") == "http://localhost:8000"


def test_netrc_entry_does_not_replace_token(heldout_client, tmp_path):
    (tmp_path / ".netrc").write_text("default login student17 password secret\n")
    assert heldout_client.me()["email"].startswith("student")


def test_unreachable_server_error_names_url():
    heldout_client = Client(f"http://127.0.0.1:{find_free_port()}", "token")
    heldout_client.connection.retry_delays_seconds = (0, 0)
    with pytest.raises(ClientError, match=r"127\.0\.0\.1:\d+ does not respond"):
        heldout_client.me()
