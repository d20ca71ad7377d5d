"""The student whose data is erased: the texts that identify them, and the rows that concern them."""

from collections.abc import Iterable

from allauth.account.models import EmailAddress
from django.db.models import Q

from competition.models import Enrolment, Membership, Team, User
from competition.privacy.ambiguous_names import AMBIGUOUS_NAMES
from competition.privacy.name_matcher import NameMatcher, fold_text, get_distinctive_words

MIN_NAME_LENGTH = 2
# A shorter identifier, such as 17, is more likely to be a count or a row number.
MIN_IDENTIFIER_LENGTH = 5
# A generated team name may be truncated, so only this many characters of a user's name are compared with it.
NAME_PREFIX_LENGTH = 40


class DataSubject:
    """The name matchers and teams of one student. Construct it before deleting the student's memberships."""

    def __init__(self, enrolment: Enrolment) -> None:
        self.course, self.user = enrolment.course, enrolment.user
        self.teams = self._list_teams([self.user] if self.user else [])
        self._team_ids = {team.pk for team in self.teams}
        self._teammates = {team: self._list_other_members(team) for team in self.teams}
        solo_teams = [team for team in self.teams if not team.group and not self._teammates[team]]
        merged_teams = [
            team for team in self.teams if team.merged_into_id and self.is_source_of_team_name(team)
        ]
        self.solo_team_ids = {team.pk for team in (*solo_teams, *merged_teams)}
        """The teams that consisted of the student alone."""

        teammates = {user for users in self._teammates.values() for user in users}
        classmates = list(self.course.enrolments.exclude(pk=enrolment.pk).select_related("user"))
        self._teammate_enrolment_ids = {other.pk for other in classmates if other.user in teammates}

        names = _list_current_and_former_names(enrolment, solo_teams)
        folded_names = _fold_texts(names)
        namesakes = [other for other in classmates if _fold_texts(_list_names([other])) & folded_names]
        self._namesake_enrolment_ids = {namesake.pk for namesake in namesakes}
        self._namesake_team_ids = {team.pk for team in self._list_teams(other.user for other in namesakes)}

        self._build_matchers(names, _list_identifiers(enrolment), classmates, teammates)

    def is_source_of_team_name(self, team: Team) -> bool:
        """Return whether `team` has a generated name that is neither its group's nor a teammate's."""
        prefixes = tuple(str(teammate)[:NAME_PREFIX_LENGTH] for teammate in self._teammates[team])
        return not (team.named or team.group or team.name.startswith(prefixes))

    def is_related(self, team_id: int | None, enrolment_id: int | None = None) -> bool:
        """Return whether a row belongs to one of the student's teams, past or present, or to a teammate."""
        return team_id in self._team_ids or enrolment_id in self._teammate_enrolment_ids

    def get_matcher(self, team_id: int | None = None, enrolment_id: int | None = None) -> NameMatcher:
        """Return the matcher for a remark in a row that belongs to `team_id` or `enrolment_id`.

        By default, a first or last name alone matches unless someone else has it or it is a common word. In a
        row for which `is_related` holds, it matches unless a teammate has it. In a namesake's row, only
        identifiers match.
        """
        if self.is_related(team_id, enrolment_id):
            return self._own_team_matcher
        if team_id in self._namesake_team_ids or enrolment_id in self._namesake_enrolment_ids:
            return self._identifier_matcher
        return self._course_matcher

    def _build_matchers(
        self, names: list[str], identifiers: list[str], classmates: list[Enrolment], teammates: set[User]
    ) -> None:
        """Set `full_name_matcher` (full name and identifiers), and the matchers of `get_matcher`."""
        other_names, other_emails = _list_names(classmates), _list_emails(classmates)
        excluded = [*other_names, *other_emails]
        other_logins = _fold_texts(email.partition("@")[0] for email in other_emails)
        ambiguous_words = AMBIGUOUS_NAMES | get_distinctive_words(other_names) | other_logins
        # A login such as "grace" is as ambiguous as the first name.
        ambiguous_logins = _fold_texts(identifiers) & ambiguous_words
        identifiers = [text for text in identifiers if fold_text(text) not in ambiguous_logins]
        words = get_distinctive_words(names) | ambiguous_logins
        names = [name for name in names if fold_text(name) not in AMBIGUOUS_NAMES]
        teammate_words = get_distinctive_words(map(str, teammates))

        self.full_name_matcher = NameMatcher(identifiers, names, excluded=excluded)
        self._identifier_matcher = NameMatcher(identifiers, excluded=excluded)
        self._course_matcher = NameMatcher(identifiers, names, words - ambiguous_words, excluded)
        self._own_team_matcher = NameMatcher(identifiers, names, words - teammate_words, excluded)

    def _list_teams(self, users: Iterable[User | None]) -> list[Team]:
        """Return the teams that `users` were ever in, and those that were merged into them."""
        memberships = Membership.objects.filter(competition__course=self.course, user__in=filter(None, users))
        team_ids = memberships.values("team")
        return list(Team.objects.filter(Q(pk__in=team_ids) | Q(merged_into__in=team_ids)))

    def _list_other_members(self, team: Team) -> list[User]:
        """Return the past and present members of `team` and of the team that it was merged into."""
        memberships = Membership.objects.filter(team__in=[team.pk, team.merged_into_id or team.pk])
        return [membership.user for membership in memberships.exclude(user=self.user).select_related("user")]


def _fold_texts(texts: Iterable[str]) -> set[str]:
    return set(map(fold_text, texts))


def _list_current_and_former_names(enrolment: Enrolment, solo_teams: list[Team]) -> list[str]:
    """Return the student's names, and the different full names that remain in those of `solo_teams`."""
    current_names = _list_names([enrolment])
    current_words = get_distinctive_words(current_names)
    # A generated team name is the student's name at that time, plus a number if it was taken.
    team_names = [team.name.rstrip("0123456789 ") for team in solo_teams if not team.named]
    former_names = [
        name for name in team_names if " " in name and not get_distinctive_words([name]) <= current_words
    ]
    return current_names + former_names


def _list_names(enrolments: list[Enrolment]) -> list[str]:
    names = [enrolment.name for enrolment in enrolments]
    names += [enrolment.user.name for enrolment in enrolments if enrolment.user]
    return [name for name in names if len(name) >= MIN_NAME_LENGTH]


def _list_emails(enrolments: list[Enrolment]) -> list[str]:
    emails = [enrolment.email for enrolment in enrolments]
    emails += [enrolment.user.email for enrolment in enrolments if enrolment.user]
    return list(filter(None, emails))


def _list_identifiers(enrolment: Enrolment) -> list[str]:
    """Return the email addresses, usernames and ids of `enrolment` that are long enough to search for."""
    emails = _list_emails([enrolment])
    emails += EmailAddress.objects.filter(user=enrolment.user_id).values_list("email", flat=True)
    # The local part of the address is the display name of an account that has no name.
    local_parts = [email.partition("@")[0] for email in emails]
    identifiers = [*emails, *local_parts, enrolment.username, enrolment.student_number, enrolment.lms_id]
    return [
        identifier
        for identifier in identifiers
        if len(identifier) >= MIN_IDENTIFIER_LENGTH or (identifier and identifier == str(enrolment))
    ]
