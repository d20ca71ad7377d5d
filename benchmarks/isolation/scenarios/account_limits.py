"""Scenarios in which one account exceeds what it may hold: requests, stored bytes or rendered text."""

from contextlib import ExitStack, closing

from benchmarks.isolation.client import Client, Response, read_response, require_success
from benchmarks.isolation.report import AT_LEAST_ONE, Expectation
from benchmarks.isolation.scenarios.jobs import WORKBOOK_ROW_COUNT, WORKER_MEMORY_MB
lazy from benchmarks.isolation.harness import Harness

LONG_POLL_COUNT = 1000
QUEUED_WORKBOOK_COUNT = 3
PAUSED_DOWNLOAD_COUNT = 60
# The limits in docs/limits.md.
MAX_INVALID_SUBMISSIONS, MAX_REPORT_VERSIONS, MAX_TOKENS = 100, 20, 100
MAX_INVALID_MB = 105
INVALID_FILE_MB, REPORT_MB = 32, 5


def send_long_polls(harness: Harness) -> None:
    """Submit workbooks that are slow to read, and wait for the last one on many connections.

    The workbook is not scaled, because it must still be pending when the requests arrive.
    """
    student, workbook_path = next(harness.unused_students), harness.inputs.get_workbook(WORKBOOK_ROW_COUNT)
    path = f"competitions/{harness.course.slug}/submissions/"
    expectation = Expectation(
        {"wait 200 pending": AT_LEAST_ONE, "wait 200 invalid": AT_LEAST_ONE},
        optional=["wait 429 too_many_requests"],
        memory_mb=WORKER_MEMORY_MB,
    )
    with harness.measure("1,000 requests with `?wait`", expectation) as measurement:
        for _ in measurement.iterate_rounds():
            for _ in range(QUEUED_WORKBOOK_COUNT):
                submission = require_success(student.post_file(path, workbook_path)).data
            poll_path = f"{path}{submission['id']}/?wait=60"
            for connection in [student.begin_request("GET", poll_path) for _ in range(LONG_POLL_COUNT)]:
                measurement.record("wait", read_response, connection)


def exceed_storage_limits(harness: Harness) -> None:
    """Submit reports before and after leaving a team, create tokens, and submit invalid files."""
    student, teammate = next(harness.unused_students), next(harness.unused_students)
    report_path, invalid_path = map(harness.inputs.get_random_file, (REPORT_MB, INVALID_FILE_MB))
    _create_team_with_report_item(harness, "storage", student, teammate)
    reports_path = "competitions/storage/items/report/reports/"
    expectation = Expectation(
        {
            "report 201": MAX_REPORT_VERSIONS,
            "report 429 too_many_versions": MAX_REPORT_VERSIONS,
            "token 201": MAX_TOKENS - 1,
            "token 429 too_many_tokens": MAX_TOKENS + 1,
            "upload invalid": MAX_INVALID_SUBMISSIONS,
            "upload 429 too_many_invalid": AT_LEAST_ONE,
        },
        temporary_mb=3 * INVALID_FILE_MB,
        stored_mb=MAX_INVALID_MB + MAX_REPORT_VERSIONS * REPORT_MB + Expectation.stored_mb,
    )
    with harness.measure("3.2 GB of invalid files; reports in two teams; tokens", expectation) as measurement:
        for index in range(2 * MAX_REPORT_VERSIONS):
            if index == MAX_REPORT_VERSIONS:
                require_success(student.send_json("POST", "competitions/storage/teams/leave/"))
            measurement.record("report", student.post_file, reports_path, report_path)
        for index in range(2 * MAX_TOKENS):
            measurement.record("token", student.send_json, "POST", "tokens/", name=f"Token {index}")
        for _ in range(MAX_INVALID_SUBMISSIONS):
            response = student.submit_and_wait("storage", invalid_path)
            measurement.outcomes.append(f"upload {response.data.get('status') or response.outcome}")
        for _ in measurement.iterate_rounds():
            measurement.record("upload", student.submit_and_wait, "storage", invalid_path)


def pause_downloads_and_post_large_body(harness: Harness) -> None:
    """Leave range downloads unread, and meanwhile POST a large file to a route for instructors.

    A second account sends the file, because the first may have reached its limit of requests in flight.
    """
    downloader, uploader = next(harness.unused_students), next(harness.unused_students)
    data_path, body_path = map(harness.inputs.get_random_file, (20, 700))
    harness.publish_competition("transfers", data_paths=[data_path])
    files_path = "competitions/transfers/files/"
    expectation = Expectation(
        {"range 206": AT_LEAST_ONE, "POST 403 instructor_only": AT_LEAST_ONE}, optional=["range 429"]
    )

    def pause_download(exit_stack: ExitStack) -> Response:
        connection = downloader.begin_request("GET", files_path + data_path.name, {"Range": "bytes=1-"})
        response = exit_stack.enter_context(exit_stack.enter_context(closing(connection)).getresponse())
        return Response(response.status, response.headers, {})

    title = "60 paused `Range` downloads of 20 MB; a student posts 700 MB to `files/`"
    with harness.measure(title, expectation) as measurement:
        for _ in measurement.iterate_rounds():
            with ExitStack() as exit_stack:
                for _ in range(PAUSED_DOWNLOAD_COUNT):
                    measurement.record("range", pause_download, exit_stack)
                measurement.record("POST", uploader.post_file, files_path, body_path)


def save_expanding_markdown(harness: Harness) -> None:
    """Save a description whose naive HTML has 600 MB, and open its page. Each round has a new text."""
    harness.publish_competition("markdown")
    instructor, reference_count = harness.instructor, harness.inputs.scale_count(12_000)
    expectation = Expectation({"save 200": AT_LEAST_ONE, "page 200": AT_LEAST_ONE})
    with harness.measure("Markdown with a 50 KB link referenced 12,000 times", expectation) as measurement:
        for index in measurement.iterate_rounds():
            text = f"[a]: /{index}/{'x' * 50_000}\n\n{'[a] ' * reference_count}"
            measurement.record(
                "save", instructor.send_json, "PATCH", "competitions/markdown/", description=text
            )
            measurement.record("page", instructor.get_page, "/c/markdown/")


def _create_team_with_report_item(harness: Harness, slug: str, student: Client, teammate: Client) -> None:
    harness.publish_competition(slug, max_team_size=2)
    parts = [{"kind": "team_item", "title": "Report", "points": 20}]
    require_success(harness.instructor.send_json("PUT", f"competitions/{slug}/scheme/", parts=parts))
    team = require_success(teammate.send_json("POST", f"competitions/{slug}/teams/", name="Pair")).data
    require_success(student.send_json("POST", f"competitions/{slug}/teams/join/", code=team["join_code"]))
