"""The demo's course, its staff and its roster."""

from competition.accounts.services import add_verified_account
from competition.common.permissions import CourseViewer
from competition.courses.enrolments import invite_person
from competition.courses.services import create_course
from competition.models import Role, User

COURSE_SLUG = "demo"
INSTRUCTOR_EMAIL = "instructor@example.edu"
ASSISTANT_EMAIL = "assistant@example.edu"
TEAM_SIZES = {
    "Gradient Descendants": 3,
    "The Overfitters": 4,
    "Nearest Neighbours": 3,
    "Bayes Watch": 2,
    "Random Foresters": 4,
    "Kernel Panic": 3,
    "The Outliers": 2,
    "Support Vectors": 3,
    "Local Minimum": 1,
    "Eigenfriends": 4,
    "Early Stoppers": 2,
    "Prior Art": 3,
}
# Students without a team: one has an account but never submits, and the other has no account.
IDLE_STUDENT_COUNT = 2


def get_student_email(number: int) -> str:
    """Return the email address of the student `number`, counted from 1."""
    return f"student{number}@example.edu"


def create_demo_course() -> CourseViewer:
    """Create the course with an instructor and a teaching assistant, and return the instructor's viewer."""
    instructor = add_verified_account(INSTRUCTOR_EMAIL, can_teach=True)
    instructor.name = "Instructor"
    instructor.save(update_fields=["name"])
    settings = {"name": "Machine Learning (demo)", "time_zone": "Europe/Helsinki", "late_day_budget": 1}
    course_viewer = create_course(instructor, COURSE_SLUG, settings)
    invite_person(course_viewer, ASSISTANT_EMAIL, "Assistant", Role.ASSISTANT)
    add_verified_account(ASSISTANT_EMAIL)
    return course_viewer


def enrol_demo_students(course_viewer: CourseViewer) -> dict[str, list[User]]:
    """Create the roster and the students' accounts, and return the members of each team by its name."""
    numbers = range(1, sum(TEAM_SIZES.values()) + IDLE_STUDENT_COUNT + 1)
    for number in numbers:
        course_viewer.course.enrolments.create(
            name=f"Student {number}",
            email=get_student_email(number),
            student_number=f"{number:07}",
            username=f"student{number}",
            lms_id=str(1000 + number),
            section="Monday" if number % 2 else "Thursday",
        )
    students = iter([add_verified_account(get_student_email(number)) for number in numbers[:-1]])
    return {team: [next(students) for _ in range(size)] for team, size in TEAM_SIZES.items()}
