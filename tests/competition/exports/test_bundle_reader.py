"""Importing handwritten, invalid and damaged bundles."""

import io
import re
import tracemalloc
import unicodedata
from pathlib import Path
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_STORED, ZipFile

import pytest
from django.conf import settings
from django.db import transaction
from hypothesis import HealthCheck, assume, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from competition.common.exceptions import ServiceError
from competition.exports.bundle_reader import BundleReader
from competition.exports.bundles import import_bundle
from competition.lifecycle.selectors import list_findings
from competition.lifecycle.services import publish_competition
from competition.models import Competition
from grading.gradebook.selectors import get_gradebook
from tests.support.assertions import assert_raises_code
from tests.support.classroom import ANSWER_KEY_CSV, make_file, make_predictions

TOML = """format = 1
time_zone = "Europe/Helsinki"
reminder_hours = 12
files = ["données.csv"]
[settings]
title = "Pets again"
deadline = 2040-03-01T23:59:00+02:00
opens_at = 2040-02-01T09:00:00+02:00
daily_limit = 3
[solution]
file = "solution.csv"
metric = "accuracy"
extra_classes = ["fish"]
[[baselines]]
name = "Simple"
file = "baselines/simple.csv"
[[baselines]]
name = "Strong"
threshold = 0.9
[[grading.parts]]
kind = "team_item"
title = "Report"
points = 10
due = 2040-03-08T23:59:00+02:00
"""
MEMBERS = {
    "competition.toml": TOML,
    "solution.csv": ANSWER_KEY_CSV,
    "data/données.csv": "Id,Label\n100,cat\n",
    "baselines/simple.csv": make_predictions().read(),
}

FUZZ_SETTINGS = hypothesis_settings(
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def make_zip(members=MEMBERS, method=ZIP_DEFLATED):
    content = io.BytesIO()
    with ZipFile(content, "w", method) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def make_zip_with_toml_change(old, new):
    assert old in TOML
    return make_zip({**MEMBERS, "competition.toml": TOML.replace(old, new)})


def list_stored_files():
    return {path for path in (settings.DATA_DIR / "files").rglob("*") if path.is_file()}


def test_import_reads_macos_directory_zip_with_windows_line_endings(classroom):
    members = {**MEMBERS, "competition.toml": "\ufeff" + TOML.replace("\n", "\r\n"), ".DS_Store": "x"}
    members = {f"pets/{unicodedata.normalize('NFD', name)}": text for name, text in members.items()}
    draft = import_bundle(
        classroom.staff, make_file(make_zip({**members, "__MACOSX/pets/._competition.toml": "x"}))
    ).competition
    assert (draft.slug, draft.daily_limit, draft.files.get().name) == ("pets-again", 3, "données.csv")


def test_import_accepts_example_from_docs(classroom):
    page = (Path(__file__).parents[3] / "docs/bundles.md").read_text()
    example = re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1]
    members = {
        "competition.toml": example,
        "solution.csv": ANSWER_KEY_CSV,
        "baselines/knn.csv": make_predictions().read(),
    }
    members |= {"data/train.csv": "Id,Weight,Label\n100,4,cat\n", "data/test.csv": "Id,Weight\n1,5\n"}
    assert import_bundle(classroom.staff, make_file(make_zip(members))).competition.baselines.count() == 3


def test_import_accepts_answer_key_and_threshold_that_new_competition_rejects(classroom):
    weighted = "Id,y,Weight,Usage\n" + "".join(
        f"{row},{row * 7 % 11},{1 + row % 2},{'Public' if row < 10 else 'Private'}\n" for row in range(30)
    )
    toml = TOML.partition("[solution]")[0].replace('files = ["données.csv"]', "")
    toml += '[solution]\nfile = "key.csv"\nmetric = "rmse"\n[[baselines]]\nname = "Hard"\nthreshold = -1.0'
    draft_context = import_bundle(
        classroom.staff, make_file(make_zip({"competition.toml": toml, "key.csv": weighted}))
    )
    assert "weight_column" in [finding.code for finding in list_findings(draft_context)]
    assert "bad_threshold" in [finding.code for finding in get_gradebook(draft_context).blockers]
    with assert_raises_code("not_ready"):
        publish_competition(draft_context)


INVALID_BUNDLES = {
    "not a zip": lambda: ANSWER_KEY_CSV.encode(),
    "truncated": lambda: make_zip()[:-30],
    "this zip has 0": lambda: make_zip({"solution.csv": ANSWER_KEY_CSV}),
    "unusual compression": lambda: make_zip(method=ZIP_BZIP2),
    "too many files": lambda: make_zip(
        {**MEMBERS, **{f"{'x' * 200}{n}": "" for n in range(5000)}}, ZIP_STORED
    ),
    "times its size": lambda: make_zip({**MEMBERS, "data/données.csv": bytes(70 * 2**20)}),
    "larger than 512 KB": lambda: make_zip_with_toml_change("format", "#" * 2**20 + "\nformat"),
    "not in UTF-8": lambda: make_zip({**MEMBERS, "competition.toml": TOML.encode("cp1252")}),
    "newer Heldout": lambda: make_zip_with_toml_change("format = 1", "format = 2\nsomething_new = 1"),
    "not valid TOML.*line 9": lambda: make_zip_with_toml_change("daily_limit = 3", "daily_limit = three"),
    "nested too deeply": lambda: make_zip_with_toml_change(
        "daily_limit = 3", "daily_limit = " + "[" * 100_000
    ),
    "dots": lambda: make_zip_with_toml_change("daily_limit", "a." * 100_000 + "a"),
    "settings.dayly_limit": lambda: make_zip_with_toml_change("daily_limit", "dayly_limit"),
    "settings.deadline.*timezone": lambda: make_zip_with_toml_change(
        "2040-03-01T23:59:00+02:00", "2040-03-01T23:59:00"
    ),
    "NUL": lambda: make_zip_with_toml_change("Pets again", "Pets\\u0000"),
    "solution.file: give a plain path": lambda: make_zip_with_toml_change(
        '"solution.csv"', '"../solution.csv"'
    ),
    "baselines.1.file: give a plain path": lambda: make_zip_with_toml_change(
        "baselines/simple.csv", "/etc/hostname"
    ),
    "without a directory": lambda: make_zip_with_toml_change("données.csv", "sub/données.csv"),
    "no such file": lambda: make_zip_with_toml_change("données.csv", "missing.csv"),
    "twice": lambda: make_zip_with_toml_change("baselines/simple.csv", "solution.csv"),
    "no metric “luck”": lambda: make_zip_with_toml_change("accuracy", "luck"),
    "the settings, at daily_limit": lambda: make_zip_with_toml_change("daily_limit = 3", "daily_limit = 0"),
    "the grading scheme, at .*points": lambda: make_zip_with_toml_change("points = 10", "points = -1"),
    "baseline named “Simple” already exists": lambda: make_zip_with_toml_change("Strong", "Simple"),
    "recipe.model: choose from": lambda: make_zip_with_toml_change(
        "threshold = 0.9", 'recipe.model = "oracle"'
    ),
    "or else a threshold": lambda: make_zip_with_toml_change(
        "threshold = 0.9", 'threshold = 0.9\nrecipe.model = "knn"'
    ),
    "not one of the data files": lambda: make_zip_with_toml_change(
        "threshold = 0.9", 'recipe = {model = "knn", data = {train = "solution.csv", test = "données.csv"}}'
    ),
    "solution.csv: The file is empty": lambda: make_zip({**MEMBERS, "solution.csv": ""}),
    "at reminder_hours": lambda: make_zip_with_toml_change("reminder_hours = 12", "reminder_hours = 999"),
    "baseline “Simple”: .*ids are missing": lambda: make_zip(
        {**MEMBERS, "baselines/simple.csv": "Id,Label\n1,cat\n"}
    ),
}


@pytest.mark.parametrize("expected_message", INVALID_BUNDLES)
def test_import_rejects_invalid_bundle_and_keeps_nothing(
    classroom, expected_message, django_capture_on_commit_callbacks
):
    content, files_before = INVALID_BUNDLES[expected_message](), list_stored_files()
    with (
        django_capture_on_commit_callbacks(execute=True),
        pytest.raises(ServiceError, match=expected_message),
    ):
        import_bundle(classroom.staff, make_file(content))
    assert (list_stored_files(), Competition.objects.count()) == (files_before, 1)


def test_bundle_reader_unpacks_large_file_in_bounded_memory():
    content = io.BytesIO(make_zip({**MEMBERS, "data/données.csv": bytes(60 * 2**20)}))
    tracemalloc.start()
    with BundleReader(content).open("data/données.csv") as unpacked:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert unpacked.size == 60 * 2**20
    assert peak < 4 * 2**20


@hypothesis_settings(FUZZ_SETTINGS, max_examples=500)
@given(
    st.sampled_from([ZIP_STORED, ZIP_DEFLATED]),
    st.lists(st.tuples(st.integers(1, 2500), st.binary(min_size=1, max_size=4)), min_size=1, max_size=3),
)
def test_bundle_reader_rejects_damaged_zip_or_returns_original_files(method, damage):
    content = bytearray(make_zip(method=method))
    for from_end, patch in damage:
        start = -from_end % len(content)
        content[start : start + len(patch)] = patch
    try:
        bundle = BundleReader(io.BytesIO(content))
        contents = {}
        for path in bundle.manifest.list_paths():
            with bundle.open(path) as member:
                contents[path] = member.read()
    except ServiceError as error:
        outcome = error.code
    else:
        outcome = contents == {path: make_file(MEMBERS[path]).read() for path in list(MEMBERS)[1:]}
    assert outcome in ("invalid_bundle", True)


UNUSUAL_VALUES = st.sampled_from(
    [
        *("-1", "0", "true", "nan", "inf", "1e400", "0x" + "f" * 5000, "9" * 30, "[]", "[[]]", "{}", '[""]'),
        *('""', '" "', '"."', '"new"', '"\\u0000"', '"a\\nb"', '"' + "x" * 190 + '"', '"cat"', '["a", "a"]'),
        *(
            "0001-01-01T00:00:00+23:59",
            "9999-12-31T23:59:59-23:59",
            "2999-12-31T00:00:00Z",
            "2040-01-01",
            "12:00:00",
        ),
    ]
)


@hypothesis_settings(FUZZ_SETTINGS, max_examples=150)
@given(st.sampled_from([line for line in TOML.splitlines() if " = " in line]), UNUSUAL_VALUES)
def test_import_creates_draft_or_raises_service_error_for_any_toml_value(classroom, line, value):
    # pydantic rejects this too, but also reports an unraisable exception, whose repr crashes pytest.
    assume(not (line.startswith("kind") and value.startswith("0x")))
    content = make_zip_with_toml_change(line, f"{line.partition(' = ')[0]} = {value}")
    with transaction.atomic():
        try:
            draft_count = bool(
                import_bundle(classroom.staff, make_file(content), deadline=classroom.competition.deadline)
            )
        except ServiceError:
            draft_count = 0
        assert Competition.objects.count() == 1 + draft_count
        transaction.set_rollback(True)
