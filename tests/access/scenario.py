"""The data against which the access tests request every route."""

from competition.accounts.services import add_verified_account
from competition.datafiles.services import add_data_file
from tests.support.classroom import Classroom, make_file

# The leading digits of the private scores below (29/37, 31/37 and 23/37), as fractions and percentages.
PRIVATE_SCORE_MARKERS = ("0.7837", "0.8378", "0.6216", "78.37", "83.78", "62.16")


class AccessScenario:
    """An open, unreleased competition, with a user in each role.

    The role "member" is in `team`, which made `submission`. The role "classmate" is in `other_team`.
    """

    def __init__(self):
        operator = add_verified_account("operator@example.edu", can_teach=True)
        self.classroom = classroom = Classroom()
        self.team, (member, _) = classroom.add_team("Ours")
        self.other_team, (classmate,) = classroom.add_team("Theirs", size=1)
        self.submission = classroom.submit(member, public=8, private=29)
        classroom.submit(classmate, public=7, private=31)
        self.baseline = classroom.add_baseline("Simple", public=6, private=23)
        add_data_file(
            classroom.get_viewer(), make_file("Id,Weight,Label\n100,4,cat\n101,20,dog\n", "train.csv")
        )
        self.enrolment = member.enrolments.get()
        self.users = {
            "anonymous": None,
            "stranger": add_verified_account("stranger@example.edu"),
            "other_instructor": Classroom("other", "other-pets").instructor,
            "operator": operator,
            "classmate": classmate,
            "member": member,
            "assistant": classroom.add_assistant(),
            "instructor": classroom.instructor,
        }
        self.url_parameters = {
            "course": classroom.course.slug,
            "slug": classroom.slug,
            "name": "train.csv",
            "team_id": self.team.pk,
            "submission_id": self.submission.pk,
            "baseline_id": self.baseline.pk,
            "enrolment_id": self.enrolment.pk,
            "user_id": member.pk,
        }
