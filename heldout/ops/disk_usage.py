"""What uses the disk, from the sizes in the database. The storage is never listed."""

from collections import Counter
from dataclasses import dataclass

from django.db import connection
from django.db.models import Model, Sum

from competition.accounts.selectors import require_operator
from competition.common.permissions import STAFF_ROLES
from competition.models import Competition, Course, DataFile, Submission, User
from grading.models import Report

LARGEST_COUNT = 10


@dataclass(frozen=True)
class DiskUsage:
    """Sizes in bytes, largest first. Only `kinds` is complete, and only it includes the database."""

    kinds: list[tuple[str, int]]
    courses: list[tuple[Course, int]]
    competitions: list[tuple[Competition, int]]
    accounts: list[tuple[User, int]]
    managed_course_ids: set[int]
    """The courses in which the operator is staff, and so may open the files."""


def get_disk_usage(operator: User) -> DiskUsage:
    """Return the sizes of the database, submissions, reports and data files. Only the operator may."""
    require_operator(operator)
    submissions, reports = Submission.objects.exclude(file=""), Report.objects.exclude(file="")
    submission_columns = ("competition__course", "competition", "uploader")
    groups_by_kind = {
        "Submissions": submissions.filter(charged=True).values_list(*submission_columns),
        "Invalid and failed submissions": submissions.filter(charged=False).values_list(*submission_columns),
        "Reports": reports.values_list("team__competition__course", "team__competition", "uploader"),
        "Data files": DataFile.objects.values_list("competition__course", "competition"),
    }
    kinds = Counter({"Database": _get_database_size()})
    courses, competitions, accounts = Counter[int](), Counter[int](), Counter[int]()
    for kind, groups in groups_by_kind.items():
        for *owner_ids, size in groups.annotate(total_size=Sum("size")).order_by():
            kinds[kind] += size
            for sizes, owner_id in zip((courses, competitions, accounts), owner_ids, strict=False):
                if owner_id:
                    sizes[owner_id] += size
    managed_courses = operator.enrolments.active().filter(role__in=STAFF_ROLES)
    return DiskUsage(
        kinds.most_common(),
        _list_largest(Course, courses),
        _list_largest(Competition, competitions),
        _list_largest(User, accounts),
        set(managed_courses.values_list("course", flat=True)),
    )


def _list_largest[Owner: Model](model: type[Owner], sizes: Counter[int]) -> list[tuple[Owner, int]]:
    largest = dict(sizes.most_common(LARGEST_COUNT))
    owners = model._default_manager.in_bulk(largest)
    return [(owners[pk], size) for pk, size in largest.items() if pk in owners]


def _get_database_size() -> int:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT pg_database_size(current_database())")
        else:
            cursor.execute("SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()")
        return cursor.fetchone()[0]
