"""The CPU time and query count of roster imports and LMS files, for a small and a large class.

python -m benchmarks.rosters [STUDENTS]
"""

import sys
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import NamedTuple

lazy from allauth.account.models import EmailAddress
lazy from django.core.files.base import ContentFile
lazy from django.db import connection
lazy from django.test import Client

from benchmarks.support import measure_cpu_seconds, open_temporary_installation
lazy from competition.accounts.services import add_verified_account
lazy from competition.accounts.tokens import create_token
lazy from competition.courses.services import create_course
lazy from competition.models import User
lazy from grading.lms import LmsStudent, merge_grades_into_export, read_marks, write_grade_file

ASSIGNMENT_COUNT = 20


class StepCost(NamedTuple):
    """What one step of the benchmark used."""

    cpu_seconds: float
    query_count: int


def make_canvas_export(student_numbers: range, section: str = "A") -> bytes:
    """Return a Canvas gradebook export with a row for each of `student_numbers`."""
    assignments = ",".join(f"Quiz {index} ({index})" for index in range(ASSIGNMENT_COUNT))
    marks = ",7.50" * ASSIGNMENT_COUNT
    lines = [
        f"Student,ID,SIS User ID,SIS Login ID,Section,{assignments}",
        f"    Points Possible,,,,{',10.00' * ASSIGNMENT_COUNT}",
        *(
            f'"{number}, Student",{number + 1},{number:08},student{number}@example.edu,{section}{marks}'
            for number in student_numbers
        ),
    ]
    return "\n".join(lines).encode()


def measure_step(step: Callable[[], object]) -> StepCost:
    """Run `step` once and return its cost."""
    query_count = 0

    def count_query(execute: Callable[..., object], *arguments: object) -> object:
        nonlocal query_count
        query_count += 1
        return execute(*arguments)

    with connection.execute_wrapper(count_query):
        cpu_seconds = measure_cpu_seconds(step)
    return StepCost(cpu_seconds, query_count)


def measure_class(student_count: int) -> dict[str, StepCost]:
    """Return the cost of each step, by its description."""
    instructor = add_verified_account(f"instructor{student_count}@example.edu", can_teach=True)
    _, token = create_token(instructor, "Benchmark")
    client = Client(headers={"host": "localhost", "authorization": f"Bearer {token}"})
    client.force_login(instructor)
    first_slug, second_slug = f"first{student_count}", f"second{student_count}"
    for slug in (first_slug, second_slug):
        create_course(instructor, slug, {"name": slug})

    def post_file(path: str, content: bytes, **fields: str) -> None:
        response = client.post(path, {"file": ContentFile(content, "class.csv"), **fields})
        assert response.status_code == 200, response.content

    numbers, shift = range(student_count, 2 * student_count), student_count // 10
    export = make_canvas_export(numbers)
    changed_export = make_canvas_export(range(numbers.start + shift, numbers.stop + shift), "B")
    students = [
        LmsStudent(f"Student {number}", f"student{number}@example.edu", points=Decimal(9))
        for number in numbers
    ]
    import_roster = partial(post_file, f"/api/v1/courses/{first_slug}/roster/")
    steps = {
        "preview on the page": partial(post_file, f"/courses/{first_slug}/people/import/", export),
        "first import": partial(import_roster, export),
        "the same file again": partial(import_roster, export),
        "a tenth leave, a tenth join, all move": partial(import_roster, changed_export, drop="missing"),
        "Canvas file": partial(write_grade_file, "canvas", students, "Quiz 3", Decimal(10)),
        "Excel file": partial(write_grade_file, "xlsx", students, "Quiz 3", Decimal(10)),
        "merge into an export": partial(merge_grades_into_export, export, students, "Quiz 3", Decimal(10)),
        "read marks": partial(read_marks, export, students, "Quiz 3"),
    }
    costs = {description: measure_step(step) for description, step in steps.items()}
    users = User.objects.bulk_create(User(email=student.email) for student in students)
    EmailAddress.objects.bulk_create(
        EmailAddress(user=user, email=user.email, verified=True) for user in users
    )
    import_with_accounts = partial(post_file, f"/api/v1/courses/{second_slug}/roster/", export)
    return costs | {"first import, all with accounts": measure_step(import_with_accounts)}


def main(student_count: int = 3000) -> None:
    measure_class(student_count // 100)  # Loads the modules and templates.
    small_costs, large_costs = measure_class(student_count // 10), measure_class(student_count)
    print(f"{'CPU seconds (queries)':40}{student_count // 10:>16,}{student_count:>16,}   ratio")
    for description, small in small_costs.items():
        large = large_costs[description]
        cells = "".join(f"{f'{cost.cpu_seconds:.2f} ({cost.query_count})':>16}" for cost in (small, large))
        print(f"{description:40}{cells}{large.cpu_seconds / small.cpu_seconds:8.1f}")


if __name__ == "__main__":
    with open_temporary_installation():
        main(*map(int, sys.argv[1:]))
