"""Moving reports and marks when teams merge, split or change members.

A team's own report and mark always count. For an item where it has neither, it adopts the versions of a team
that merged into it, each with its mark. Everything else stays with the merged team, and counts again if the
merge is undone.
"""

from collections.abc import Collection
from datetime import datetime

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from competition.common.hooks import Authorship
from competition.models import Team
from grading.models import ItemMark, Report
lazy from grading.saved_schemes.selectors import get_scheme


class ReportWorkHandler:
    """Implements `competition.common.hooks.TeamWorkHandler`, which documents the methods."""

    def has_work(self, team: Team) -> bool:
        team_filter = Q(team=team) | Q(team__merged_into=team)
        return Report.objects.filter(team_filter).exists() or ItemMark.objects.filter(team_filter).exists()

    def has_authored_work(self, authorship: Authorship) -> bool:
        return Report.objects.filter(**authorship.filters).exists()

    def list_report_ids(self, team: Team) -> list[int]:
        return list(team.reports.values_list("pk", flat=True))

    def move_team_work(
        self, team: Team, subtree_ids: Collection[int], previous_root: Team, report_ids: Collection[int]
    ) -> list[str]:
        adopted_elsewhere = Report.objects.filter(origin_team__in=subtree_ids).exclude(team__in=subtree_ids)
        effects = [
            f"“{previous_root}” loses the file and mark that “{team}” brought for {title}."
            for title in _get_item_titles(
                team, _get_item_keys(adopted_elsewhere.filter(team=previous_root))
            ).values()
        ]
        _move_reports(adopted_elsewhere, team, Coalesce("origin_team", "team"))
        root = team.merge_root
        report_keys, mark_keys = _get_item_keys(team.reports.all()), _get_item_keys(team.marks.all())
        if previous_root not in (team, root):
            _adopt_reports(previous_root)
        adopted_keys = _restore_reports(root, subtree_ids, report_ids) | _adopt_reports(root)
        for key, title in _get_item_titles(team, report_keys | mark_keys).items():
            if root == team:
                effects.append(f"“{team}” has its own file or mark for {title} again.")
            elif key in adopted_keys:
                mark_text = ", with its mark" if key in mark_keys else ""
                effects.append(f"The file of “{team}” for {title} becomes that of “{root}”{mark_text}.")
            else:
                effects.append(
                    f"{title} of “{team}” is kept but does not count: “{root}” is marked on its own."
                )
        return effects

    def move_earlier_work(self, source: Team, target: Team, before: datetime) -> list[str]:
        reports = source.reports.filter(received_at__lt=before)
        marked_keys = _get_item_keys(target.marks.filter(report=None))
        marks = source.marks.filter(report=None, marked_at__lt=before).exclude(item__in=marked_keys)
        titles = _get_item_titles(source, _get_item_keys(reports) | _get_item_keys(marks))
        marks.update(team=target)
        _move_reports(reports, target, None)
        _adopt_reports(target.merge_root)
        return [f"{title} of “{source}” goes to “{target}”." for title in titles.values()]

    def move_authored_work(self, authorship: Authorship, target: Team, origin: Team | None) -> list[str]:
        reports = Report.objects.filter(**authorship.filters)
        effects = [
            f"Files for {title} submitted since the change move from “{authorship.team}” to “{target}”, "
            "with their marks."
            for title in _get_item_titles(target, _get_item_keys(reports)).values()
        ]
        _move_reports(reports, target, origin)
        _adopt_reports(authorship.team)
        return effects


def _restore_reports(root: Team, subtree_ids: Collection[int], report_ids: Collection[int]) -> set[str]:
    """Move to `root` the reports in `report_ids` that teams in `subtree_ids` have. Return their item keys.

    The versions that `root` adopted for those items go back to their origin teams.
    """
    restored = Report.objects.filter(pk__in=report_ids, team__in=subtree_ids)
    keys = _get_item_keys(restored)
    substitutes = root.reports.filter(item__in=keys).exclude(pk__in=report_ids)
    for origin in root.absorbed.filter(pk__in=substitutes.values("origin_team")):
        _move_reports(substitutes.filter(origin_team=origin), origin, None)
    _move_reports(restored, root, Coalesce("origin_team", "team"))
    return keys


def _adopt_reports(root: Team) -> set[str]:
    """Move to `root` a merged team's reports for each item where it has no work. Return those item keys."""
    own_keys = _get_item_keys(root.reports.all()) | _get_item_keys(root.marks.all())
    candidates = (
        Report.objects.filter(team__merged_into=root).exclude(item__in=own_keys).select_related("team")
    )
    # The last candidate wins: a direct merge takes precedence over a transitive one, then the newest report.
    ordered_candidates = sorted(
        candidates, key=lambda candidate: (candidate.team.merge_parent_id == root.pk, candidate.received_at)
    )
    team_by_key = {report.item: report.team for report in ordered_candidates}
    for key, team in team_by_key.items():
        _move_reports(team.reports.filter(item=key), root, Coalesce("origin_team", "team"))
    return set(team_by_key)


def _move_reports(reports: QuerySet[Report], target: Team, origin: Team | Coalesce | None) -> None:
    ItemMark.objects.filter(report__in=reports).update(team=target)
    reports.update(team=target, origin_team=origin)
    target.reports.filter(origin_team=target).update(origin_team=None)


def _get_item_keys(rows: QuerySet[Report] | QuerySet[ItemMark]) -> set[str]:
    return set(rows.values_list("item", flat=True))


def _get_item_titles(team: Team, keys: Collection[str]) -> dict[str, str]:
    """Return the quoted title for each of `keys` that is an item of the scheme."""
    if not keys:
        return {}
    return {item.key: f"“{item.title}”" for item in get_scheme(team.competition).items if item.key in keys}
