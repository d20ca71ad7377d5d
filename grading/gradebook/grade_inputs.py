"""Loading the data that grades depend on, with a number of queries that is independent of the class size."""

from collections import defaultdict
from datetime import timedelta

from competition.common.deadlines import get_team_windows
from competition.common.student_teams import get_teams_by_enrolment
from competition.leaderboard.ranking import Ranking, ScoredSubmission, Split
from competition.leaderboard.standings import Standings
from competition.models import Competition, Enrolment, Solution
from grading.common.roster import get_roster
from grading.deadlines.due_dates import get_due_date, get_report_days_late
from grading.deadlines.late_days import get_remaining_late_days
from grading.deadlines.late_submissions import get_late_submission_ids, list_late_days
from grading.marking.reports import is_report_item, list_report_versions
from grading.marking.selectors import get_student_marks, get_team_marks
from grading.schemes import Grade, Scheme, apply_override, build_excused_grade, calculate_grade
from grading.schemes.calculation import select_best_version
from grading.schemes.inputs import (
    CompetitionResults,
    MarkedVersion,
    ScoredBaseline,
    StudentResults,
    TeamScores,
)
from grading.schemes.items import Item


class GradeInputs:
    """The roster, scores, reports and marks of `competition`, loaded once for grading under any scheme.

    It contains private scores under `solution`, which defaults to the active answer key.
    """

    def __init__(self, competition: Competition, solution: Solution | None = None) -> None:
        self.competition = competition
        self.roster = list(get_roster(competition.course))
        self.teams = get_teams_by_enrolment(competition, self.roster)
        self.windows = get_team_windows(competition)
        self.overrides = dict(competition.overrides.values_list("enrolment", "points"))
        self.team_marks = get_team_marks(competition)
        self.student_marks = get_student_marks(competition)
        self.reports = list_report_versions(competition)
        self.free_late_days = get_remaining_late_days(competition.course, self.roster, before=competition)

        standings = Standings(competition, solution or competition.active_solution)
        self.ranking = standings.ranking
        self.baselines = [
            ScoredBaseline(baseline.name, baseline.required, baseline.public, baseline.private)
            for baseline in standings.list_baseline_scores()
        ]
        self.on_time_submissions = standings.get_submissions_by_team()
        self.late_submissions = standings.get_submissions_by_team(late=True)

        # Teams without a roster student affect neither the ranks nor the best score.
        graded_team_ids = {team.id for team in self.teams.values()}
        final_submissions = [
            self.ranking.select_best_finalist(submissions)
            for team_id, submissions in self.on_time_submissions.items()
            if team_id in graded_team_ids
        ]
        ranked = self.ranking.sort_submissions(final_submissions, Split.PRIVATE)
        self.best_private_score = ranked[0].private if ranked else None
        self.ranks = {submission.team_id: rank for rank, submission in enumerate(ranked, start=1)}
        self.on_time_scores = {
            final.team_id: _build_team_scores(self.ranking, self.on_time_submissions[final.team_id], final)
            for final in final_submissions
        }
        self.late_scores = self._load_late_scores()

    def calculate_grades(self, scheme: Scheme) -> dict[int, Grade]:
        """Return every roster student's grade under `scheme`, with overrides applied, by enrolment id."""
        results = CompetitionResults(
            self.ranking,
            self.baselines,
            best_private_score=self.best_private_score,
            ties_count=scheme.ties_count,
            grace_period=timedelta(minutes=self.competition.grace_minutes),
            score_digits=self.competition.score_digits,
        )
        return {student.pk: self._calculate_grade(student, scheme, results) for student in self.roster}

    def _calculate_grade(self, student: Enrolment, scheme: Scheme, results: CompetitionResults) -> Grade:
        grade = calculate_grade(scheme, self._build_student_results(student, scheme), results)
        if student.pk not in self.overrides:
            return grade
        points = self.overrides[student.pk]
        return build_excused_grade(scheme) if points is None else apply_override(scheme, grade, points)

    def _build_student_results(self, student: Enrolment, scheme: Scheme) -> StudentResults:
        team = self.teams.get(student.pk)
        team_id = team.id if team else 0
        free_late_days = self.free_late_days[student.pk]
        best_versions = {
            item.key: select_best_version(scheme, item, versions, free_late_days)
            for item in scheme.items
            if (versions := self._list_marked_versions(item, student, team_id))
        }
        return StudentResults(
            on_time_scores=self.on_time_scores.get(team_id),
            late_scores=self.late_scores.get(team_id, ()),
            submissions=self._list_submissions(team_id),
            rank=self.ranks.get(team_id),
            is_disqualified=bool(team and team.disqualified),
            marks={key: version.mark for key, version in best_versions.items()},
            report_days_late={key: version.days_late for key, version in best_versions.items()},
            free_late_days=free_late_days,
            checkpoint_deadlines={
                part.key: get_due_date(part, self.windows[team_id]) for part in scheme.checkpoints
            },
        )

    def _list_marked_versions(self, item: Item, student: Enrolment, team_id: int) -> list[MarkedVersion]:
        """Return the candidate marks for `item`: that of the last on-time version, and of every late one."""
        if not item.is_for_team:
            mark = self.student_marks.get(student.pk, {}).get(item.key)
            return [MarkedVersion(mark)] if mark else []
        marks_by_report = self.team_marks.get(team_id, {}).get(item.key, {})
        # A mark without a report counts as an on-time version.
        on_time = [MarkedVersion(marks_by_report[None])] if None in marks_by_report else []
        late = []
        for report in self.reports.get(team_id, {}).get(item.key, []):
            if (mark := marks_by_report.get(report.pk)) is None:
                continue
            if report.arrived_late and is_report_item(item):
                late.append(MarkedVersion(mark, get_report_days_late(item, self.windows[team_id], report)))
            else:
                on_time = [MarkedVersion(mark)]
        return on_time + late

    def _load_late_scores(self) -> dict[int, list[TeamScores]]:
        """Return each team's scores at the end of each day on which a submission arrived late."""
        ranking, scores_by_team = self.ranking, defaultdict(list)
        for team_id, late_ids in get_late_submission_ids(self.competition.submissions.all()).items():
            for day in list_late_days(
                ranking, self._list_submissions(team_id), late_ids, self.windows[team_id]
            ):
                final = ranking.sort_submissions(day.finalists, Split.PRIVATE)[0]
                scores_by_team[team_id].append(
                    _build_team_scores(ranking, day.submissions, final, day.days_late)
                )
        return scores_by_team

    def _list_submissions(self, team_id: int) -> list[ScoredSubmission]:
        return self.on_time_submissions.get(team_id, []) + self.late_submissions.get(team_id, [])


def _build_team_scores(
    ranking: Ranking, submissions: list[ScoredSubmission], final: ScoredSubmission, days_late: int = 0
) -> TeamScores:
    select_best = max if ranking.higher_is_better else min
    best_public_score = select_best(submission.public for submission in submissions)
    return TeamScores(best_public_score, final.private, final.id, days_late)
