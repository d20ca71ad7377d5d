"""A reference model of teams and their work, in dictionaries. Ids are those of the database rows."""

from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

MAX_TEAM_SIZE = 3
FINAL_SUBMISSION_COUNT = 2


@dataclass
class ModelWork:
    """A submission or a report. It belongs to `team`, and a report counts for `holder`."""

    team: int
    author: int
    time: int
    score: int = 0
    holder: int = 0


class ModelMark(NamedTuple):
    points: int
    time: int


@dataclass
class ModelChange:
    user: int
    time: int
    is_staff_move: bool
    moved_team: int | None = None
    previous_parent: int | None = None
    previous_selection: set = field(default_factory=set)
    previous_team: int | None = None
    previous_change: ModelChange | None = None
    charges: set = field(default_factory=set)
    returned_to: int | None = None


class TeamModel:
    def __init__(self):
        self.clock = count()
        self.parents, self.home_teams, self.last_changes = {}, {}, {}
        self.submissions, self.reports, self.selected_ids = {}, {}, set()
        self.report_marks, self.team_marks = {}, {}
        self.changes = []

    def list_ancestors(self, team):
        return [team, *self.list_ancestors(self.parents[team])] if self.parents.get(team) else [team]

    def get_root(self, team):
        return self.list_ancestors(team)[-1]

    def get_team(self, user):
        return self.get_root(self.home_teams[user]) if self.home_teams.get(user) else None

    def list_members(self, team):
        return {user for user, home in self.home_teams.items() if home and team in self.list_ancestors(home)}

    def list_submissions(self, team):
        return {pk for pk, work in self.submissions.items() if team in self.list_ancestors(work.team)}

    def list_reports(self, team):
        return sorted(pk for pk, work in self.reports.items() if work.holder == team)

    def has_work(self, team):
        owners = [*self.team_marks, *(work.holder for work in self.reports.values())]
        return bool(self.list_submissions(team)) or team in map(self.get_root, owners)

    def count_charged(self, user):
        team = self.get_team(user)
        users = self.list_members(team) if team else {user}
        charges = [change.charges for change in self.changes if change.user in users]
        return len(self.list_submissions(team).union(*charges))

    def get_mark(self, team):
        """Return the mark of the newest version that has one, or else the one given without a file."""
        marks = [self.report_marks[pk] for pk in self.list_reports(team) if pk in self.report_marks]
        marks = [self.team_marks.get(team), *marks]
        return marks[-1] and marks[-1].points

    def find_own_team(self, user):
        """Return the largest team whose work staff move with `user`."""
        teams = [self.get_team(user), self.home_teams.get(user)]
        return next((team for team in teams if team and self.list_members(team) == {user}), None)

    def is_correction(self, user):
        last_change = self.last_changes.get(user)
        return bool(
            last_change
            and last_change.is_staff_move
            and not self._list_later_work({user}, self.get_team(user), last_change)
        )

    def apply_transfer(self, user, target, moved_team=None, *, is_staff_move=False):
        source = self.get_team(user)
        keeps_charges = not (is_staff_move and self.is_correction(user))
        change = ModelChange(
            user, next(self.clock), is_staff_move, moved_team, previous_change=self.last_changes.get(user)
        )
        if moved_team:
            change.previous_parent = self.parents.get(moved_team)
            change.previous_selection = selected_ids = self.selected_ids & self.list_submissions(moved_team)
            if moved_team != source:
                merges = [
                    old for old in self.changes if old.moved_team == moved_team and not old.previous_parent
                ]
                selected_ids = merges[-1].previous_selection
            self._set_parent(moved_team, None if moved_team == target else target, selected_ids)
        else:
            change.previous_team, self.home_teams[user] = self.home_teams.get(user), target
        if source and source != moved_team and keeps_charges:
            change.charges = self.list_submissions(source)
        self.last_changes[user] = change if target else None
        self.changes.append(change)

    def leave_team(self, user, new_team):
        """Remove `user` from their team. `new_team`, their team afterwards, gets the work that it does not
        use.
        """
        home = self.home_teams[user]
        has_unused_work = self.list_reports(home) or home in self.team_marks
        if self.parents.get(home) and self.list_members(home) == {user} and has_unused_work:
            self.apply_transfer(user, new_team)
            self.changes[-1].returned_to = new_team
            self._move_earlier_work(home, new_team, self.changes[-1])
        else:
            self.apply_transfer(user, None)

    def undo_last_change(self, new_team):
        """Revert the last change. `new_team` is the student's team afterwards, if it had to be created for
        their work.
        """
        change = self.changes.pop()
        self.last_changes[change.user] = change.previous_change
        if team := change.moved_team:
            root, users = self.get_root(team), self.list_members(team)
            self._set_parent(team, change.previous_parent, change.previous_selection)
            if root == team:
                return
        else:
            root, users = self.get_team(change.user), {change.user}
            team = change.previous_team
            if change.returned_to:
                self._move_earlier_work(change.returned_to, team, change)
            if team is None and self._list_later_work(users, root, change):
                team = new_team
            self.home_teams[change.user] = team
        if root and team and root != self.get_root(team):
            self._return_later_work(users, root, change, team)

    def _move_earlier_work(self, source, target, change):
        for work in self.reports.values():
            if work.holder == source and work.time < change.time:
                work.team = work.holder = target
        if source in self.team_marks and self.team_marks[source].time < change.time:
            self.team_marks[target] = self.team_marks.pop(source)
        self._adopt_reports(self.get_root(target))

    def _list_later_work(self, users, root, change):
        works = [work for work in self.submissions.values() if self.get_root(work.team) == root]
        works += [work for work in self.reports.values() if work.holder == root]
        return [work for work in works if work.author in users and work.time > change.time]

    def _return_later_work(self, users, root, change, team):
        for work in self._list_later_work(users, root, change):
            work.team, work.holder = team, self.get_root(team)
            self.selected_ids -= {pk for pk, submission in self.submissions.items() if submission is work}
        self._adopt_reports(root)

    def _set_parent(self, team, parent, selected_ids):
        previous_root, moved = self.get_root(team), self.list_submissions(team)
        for work in self.reports.values():
            if team in self.list_ancestors(work.team) and team not in self.list_ancestors(work.holder):
                work.holder = team
        self.parents[team] = parent
        root = self.get_root(team)
        self.selected_ids -= moved
        free_count = (
            max(0, FINAL_SUBMISSION_COUNT - len(self.selected_ids & self.list_submissions(root)))
            if parent
            else None
        )
        self.selected_ids.update(
            sorted(selected_ids & moved, key=lambda pk: (-self.submissions[pk].score, pk))[:free_count]
        )
        self._adopt_reports(self.get_root(previous_root))
        self._adopt_reports(root)

    def _adopt_reports(self, root):
        """Give `root` the report versions of one merged team, if it has neither a file nor a mark."""
        candidates = [work for work in self.reports.values() if self.get_root(work.holder) == root]
        if candidates and not self.list_reports(root) and root not in self.team_marks:
            source_team = max(
                candidates, key=lambda work: (self.parents[work.holder] == root, work.time)
            ).holder
            for pk in self.list_reports(source_team):
                self.reports[pk].holder = root
