"""Scenarios whose work grows with the data, and therefore belongs in a worker."""

from functools import partial

from benchmarks.isolation.client import Client, Response, require_success
from benchmarks.isolation.report import AT_LEAST_ONE, Expectation
lazy from benchmarks.isolation.harness import Harness
lazy from benchmarks.isolation.population import populate_graded_course, populate_released_course

# The default of HELDOUT_SCORING_MEMORY_MB, in decimal megabytes. One user's work occupies one worker.
WORKER_MEMORY_MB = 3221
WORKBOOK_ROW_COUNT = 1_000_000
ARCHIVE_MB = 200
TABLE_MB = 424
CLASS_COUNT = 1000


def check_large_workbooks(harness: Harness) -> None:
    """Send 16 free checks at once."""
    student, inputs = next(harness.unused_students), harness.inputs
    workbook_path = inputs.get_workbook(inputs.scale_count(WORKBOOK_ROW_COUNT))
    check_file = partial(student.post_file, f"competitions/{harness.course.slug}/check/", workbook_path)
    expectation = Expectation(
        {"check 200 duplicate_ids": AT_LEAST_ONE},
        optional=["check 429 too_many_requests"],
        memory_mb=WORKER_MEMORY_MB,
        temporary_mb=100,
    )
    with harness.measure("16 free checks of a workbook of a million rows", expectation) as measurement:
        for _ in measurement.iterate_rounds():
            measurement.record_concurrently("check", [check_file] * 16)


def download_new_data_archive(harness: Harness) -> None:
    """Let 12 students download `data.zip` at once. Each round first adds a file, which outdates the zip."""
    harness.publish_competition("archive", data_paths=[harness.inputs.get_random_file(ARCHIVE_MB)])
    students = [next(harness.unused_students) for _ in range(12)]
    expectation = Expectation(
        {"zip 200": AT_LEAST_ONE},
        temporary_mb=ARCHIVE_MB + Expectation.temporary_mb,
        stored_mb=ARCHIVE_MB + Expectation.stored_mb,
    )
    with harness.measure("12 students ask for a new `data.zip` of 200 MB", expectation) as measurement:
        for index in measurement.iterate_rounds():
            notes_path = harness.inputs.get_file(f"notes-{index}.md", lambda: [b"Notes\n"])
            require_success(harness.instructor.post_file("competitions/archive/files/", notes_path))
            downloads = (partial(student.get, "competitions/archive/data.zip") for student in students)
            measurement.record_concurrently("zip", downloads)


def open_uncached_debrief(harness: Harness) -> None:
    """Let 30 students open the debrief at once. Each round then voids a submission, which outdates it."""
    inputs, instructor = harness.inputs, harness.instructor
    row_count, team_count = inputs.scale_count(100_000, minimum=1000), inputs.scale_count(500, minimum=60)
    course = populate_released_course(
        "debrief", inputs.list_prediction_files(team_count, row_count), row_count
    )
    students = harness.list_students(course)[:30]
    submissions = require_success(instructor.get("competitions/debrief/submissions/")).data["results"]

    def open_debrief(student: Client) -> Response:
        page = student.get_page("/c/debrief/debrief/")
        return student.get_fragment("/c/debrief/debrief/entry/") if page.status == 200 else page

    expectation = Expectation({"debrief 200": AT_LEAST_ONE}, memory_mb=WORKER_MEMORY_MB)
    title = "30 students open an uncached debrief of 500 teams and 100,000 rows"
    with harness.measure(title, expectation) as measurement:
        for index in measurement.iterate_rounds():
            measurement.record_concurrently(
                "debrief", (partial(open_debrief, student) for student in students)
            )
            void_path = f"competitions/debrief/submissions/{submissions[index]['id']}/void/"
            require_success(instructor.send_json("POST", void_path, reason="Benchmark"))
    if not require_success(students[0].get("competitions/debrief/debrief/mine/")).data["place"]:
        raise RuntimeError("The debrief has no interval, so the server read no predictions")


def download_wide_sample(harness: Harness) -> None:
    """List the data files and download the sample submission, which has a column for each class."""
    row_count = harness.inputs.scale_count(20_000, minimum=5 * CLASS_COUNT)
    lines = ["Id,Label\n", *(f"{row},class{row % CLASS_COUNT}\n" for row in range(row_count))]
    answer_key_path = harness.inputs.get_file("many-classes.csv", lambda: map(str.encode, lines))
    harness.publish_competition("sample", answer_key_path, metric="log_loss")
    student, files_path = next(harness.unused_students), "competitions/sample/files/"
    expectation = Expectation(
        {"list 200": AT_LEAST_ONE, "sample 200": AT_LEAST_ONE}, memory_mb=WORKER_MEMORY_MB, stored_mb=150
    )
    title = "list and download a sample of 1,000 classes and 20,000 rows"
    with harness.measure(title, expectation) as measurement:
        for _ in measurement.iterate_rounds():
            measurement.record("list", student.get, files_path)
            measurement.record("sample", student.get, f"{files_path}sample_submission.csv")


def create_competition_from_large_table(harness: Harness) -> None:
    """Split a labelled table into a new draft. Each round first deletes the previous draft."""
    instructor, table_path = harness.instructor, harness.inputs.get_labelled_table(TABLE_MB)
    settings = harness.build_settings("table") | {"target": "label"}
    expectation = Expectation(
        {"create 201": AT_LEAST_ONE},
        memory_mb=WORKER_MEMORY_MB,
        # The web server's buffer, and Django's copy in the worker.
        temporary_mb=2 * TABLE_MB + Expectation.temporary_mb,
        # The table, the training and test files, and a second copy of the test rows.
        stored_mb=2.5 * TABLE_MB + Expectation.stored_mb,
    )
    with harness.measure("a competition from a table of 424 MB", expectation) as measurement:
        for index in measurement.iterate_rounds():
            if index:
                require_success(instructor.send_json("DELETE", "competitions/table/"))
            measurement.record(
                "create", instructor.post_file, "competitions/", table_path, "table", **settings
            )


def open_course_totals(harness: Harness) -> None:
    """Open the page of course totals. Each round first changes a weight, which outdates the totals."""
    instructor, student_count = harness.instructor, harness.inputs.scale_count(5000)
    populate_graded_course("totals", harness.course.instructor, student_count, competition_count=30)
    expectation = Expectation({"page 200": AT_LEAST_ONE}, memory_mb=WORKER_MEMORY_MB, stored_mb=100)
    with harness.measure("course totals of 5,000 students and 30 competitions", expectation) as measurement:
        for index in measurement.iterate_rounds():
            weights = {"totals-0": index + 1}
            require_success(instructor.send_json("PUT", "courses/totals/grades/weights/", weights=weights))
            measurement.record("page", instructor.get_page, "/courses/totals/grades/")
    if require_success(instructor.get("courses/totals/grades/")).data["results"][0]["percent"] is None:
        raise RuntimeError("The first student has no total, so the server calculated no grades")
