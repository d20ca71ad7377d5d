"""Precompiled statements read and write what the ORM does."""

import pytest
from django.db.models import Count, F, Value
from django.forms import model_to_dict
from django.utils import timezone

from competition.common.compiled_queries import insert_instance, precompile_query, precompile_update
from competition.models import Competition, Evaluation, Submission

pytestmark = [pytest.mark.both_databases, pytest.mark.django_db]

COLUMNS = ("received_at", "notes", "submission__charged", "submission__competition__board_version")


@pytest.mark.parametrize(
    "select_columns",
    [
        lambda rows: rows.values(*COLUMNS),
        lambda rows: rows.values("status").annotate(count=Count("pk")),
        lambda rows: rows.annotate(text=Value("it's 100%s")).values_list("text", *COLUMNS),
        lambda rows: rows.values_list(*COLUMNS, named=True),
        lambda rows: rows.values_list("received_at", flat=True),
        lambda rows: rows.values_list("status").order_by("received_at"),
    ],
)
def test_precompile_query_returns_values_of_orm(classroom, select_columns):
    classroom.submit(classroom.add_student())

    def build_queryset(now):
        return select_columns(Evaluation.objects.filter(received_at__lte=now, status="scored"))

    (row,), (expected_row,) = precompile_query(build_queryset)(timezone.now()), build_queryset(timezone.now())
    assert (row, type(row)) == (expected_row, type(expected_row))


def test_precompile_query_builds_related_objects_and_annotations(classroom, django_assert_num_queries):
    submission = classroom.submit(classroom.instructor)
    evaluations = Evaluation.objects.select_related("submission", "team").annotate(size=F("submission__size"))
    with django_assert_num_queries(1):
        (evaluation,) = precompile_query(lambda pk: evaluations.filter(submission=pk))(submission.pk)
        assert model_to_dict(evaluation.submission) == model_to_dict(submission)
        assert (evaluation.team, evaluation.size) == (None, submission.size)


def test_precompile_update_changes_only_matching_rows(classroom):
    first, second = (classroom.submit(classroom.instructor) for _ in range(2))
    update_rows, now = precompile_update(lambda pk: Evaluation.objects.filter(submission=pk)), timezone.now()
    assert update_rows(first.pk, notes=["100%"], lease_until=now) == 1
    assert update_rows(second.pk, lease_until=None, notes=[]) == 1
    assert update_rows(None, notes=["unused"]) == 0
    rows = Evaluation.objects.order_by("pk").values_list("notes", "lease_until")
    assert list(rows) == [(["100%"], now), ([], None)]


def test_precompile_update_matches_uuid_argument(classroom):
    update_rows = precompile_update(lambda version: Competition.objects.filter(board_version=version))
    assert update_rows(Competition.objects.get().board_version, title="Renamed") == 1


@pytest.mark.parametrize("primary_key", [None, 10**11])
def test_insert_instance_saves_every_field(classroom, primary_key):
    submission = Submission(
        primary_key, competition=classroom.competition, file="a/b", size=3, received_at=timezone.now()
    )
    insert_instance(submission)
    assert model_to_dict(Submission.objects.get(pk=primary_key or submission.pk)) == model_to_dict(submission)
