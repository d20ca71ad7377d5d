"""Merging a team, with its members and work, into another team, and detaching it again.

Merged teams form a tree through `Team.merge_parent`. The root holds every membership, submission and
extension, and each of those records its `origin_team`, so any subtree can be detached with its own rows.
"""

from collections.abc import Collection, Iterator

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Coalesce

from competition.common.hooks import hooks
from competition.leaderboard.ranking import Split
from competition.leaderboard.standings import get_standings
from competition.models import Evaluation, Extension, Membership, Submission, Team
from competition.teams.memberships import reactivate_team
from mlcore.formatting import format_count, format_list


def _list_subtree_ids(team: Team) -> list[int]:
    """Return the ids of `team` and of the teams that have merged into it, directly or not."""
    parent_ids = dict(team.merge_root.absorbed.values_list("pk", "merge_parent"))
    subtree_ids = [team.pk]
    for parent_id in subtree_ids:
        subtree_ids.extend(pk for pk in parent_ids if parent_ids[pk] == parent_id)
    return subtree_ids


def build_origin_filter(team: Team) -> Q:
    """Return a filter for the memberships, submissions or extensions that move with `team`."""
    if team.merged_into_id is None:
        return Q(team=team)
    return Q(team=team.merged_into_id, origin_team__in=_list_subtree_ids(team))


def find_sole_origin(membership: Membership) -> Team | None:
    """Return the merged team that `membership` came from, if no other active member came from it."""
    origin = membership.origin_team
    if origin is None:
        return None
    origin_members = Membership.objects.active().filter(build_origin_filter(origin))
    return None if origin_members.exclude(pk=membership.pk).exists() else origin


def list_selected_ids(team: Team) -> list[int]:
    """Return the ids of the selected final submissions that move with `team`."""
    return list(
        Submission.objects.filter(build_origin_filter(team), picked=True).values_list("pk", flat=True)
    )


def set_merge_parent(
    team: Team, parent: Team | None, selected_ids: Collection[int], report_ids: Collection[int] = ()
) -> list[str]:
    """Merge `team` into `parent`, or detach it if `parent` is None. Return a sentence for each effect.

    Of the submissions that move, those in `selected_ids` stay selected as final, up to the new root's limit.
    The reports in `report_ids` count for the new root again. The caller must hold the locks of both roots.
    """
    previous_root, root = team.merge_root, parent.merge_root if parent else team
    subtree_ids, origin_filter = _list_subtree_ids(team), build_origin_filter(team)
    submission_ids = list(Submission.objects.filter(origin_filter).values_list("pk", flat=True))
    submissions = Submission.objects.filter(pk__in=submission_ids)
    effects = _describe_moved_submissions(submissions, previous_root, root)
    if extension_count := Extension.objects.filter(origin_filter).count():
        effects.append(f"“{root}” gets {format_count(extension_count, 'extension')} from “{team}”.")
    if team.extra_uploads:
        effects.append(f"“{root}” gets {format_count(team.extra_uploads, 'extra submission')} from “{team}”.")

    # Evaluations are updated first, because a worker locks an evaluation before its submission.
    Evaluation.objects.filter(submission__in=submissions).update(team=root)
    for model in (Submission, Membership, Extension):
        model.objects.filter(origin_filter).update(team=root, origin_team=Coalesce("origin_team", "team"))
        model.objects.filter(team=root, origin_team=root).update(origin_team=None)
    _update_tree(team, parent, subtree_ids)
    effects += _restore_final_selection(root, submissions, selected_ids, is_limited=parent is not None)
    return effects + hooks.team_work.move_team_work(team, subtree_ids, previous_root, report_ids)


def _describe_moved_submissions(submissions: QuerySet[Submission], source: Team, target: Team) -> list[str]:
    count = submissions.filter(charged=True).count()
    if not count or source == target:
        return []
    return [f"{format_count(count, 'submission moves', 'submissions move')} from “{source}” to “{target}”."]


def _update_tree(team: Team, parent: Team | None, subtree_ids: list[int]) -> None:
    """Reattach `team` to `parent`. Each team's `extra_uploads` includes those of its subtree."""
    for ancestor in _iterate_ancestors(team.merge_parent):
        remaining = max(0, ancestor.extra_uploads - team.extra_uploads)
        Team.objects.filter(pk=ancestor.pk).update(extra_uploads=remaining)
    ancestor_ids = [ancestor.pk for ancestor in _iterate_ancestors(parent)]
    Team.objects.filter(pk__in=ancestor_ids).update(extra_uploads=F("extra_uploads") + team.extra_uploads)

    Team.objects.filter(pk__in=subtree_ids).update(merged_into=parent.merge_root if parent else team)
    team.merge_parent, team.merged_into = parent, parent.merge_root if parent else None
    if parent:
        team.dissolved = True
    team.save(update_fields=["merge_parent", "merged_into", "dissolved"])
    if parent is None:
        reactivate_team(team)


def _iterate_ancestors(team: Team | None) -> Iterator[Team]:
    """Yield `team` and each team above it in the merge tree."""
    while team:
        yield team
        team = team.merge_parent


def _restore_final_selection(
    root: Team, moved: QuerySet[Submission], selected_ids: Collection[int], *, is_limited: bool
) -> list[str]:
    """Select those of `moved` that are in `selected_ids`, best public score first, and deselect the others.

    With `is_limited`, selection stops at the limit of final submissions. The selections of `root` remain.
    """
    moved.update(picked=False)
    candidates = list(moved.filter(pk__in=selected_ids).order_by("pk"))
    if not candidates:
        return []
    standings, limit = get_standings(root.competition), root.competition.final_picks
    scored = standings.get_submissions_by_team(team_id=root.pk).get(root.pk, [])
    best_first = standings.ranking.sort_submissions(scored, Split.PUBLIC)
    index_by_id = {submission.id: index for index, submission in enumerate(best_first)}
    candidates.sort(key=lambda submission: index_by_id.get(submission.pk, len(index_by_id)))
    free_count = limit - root.submissions.filter(picked=True, voided=False).count()
    kept_count = max(0, free_count) if is_limited else len(candidates)
    kept, deselected = candidates[:kept_count], candidates[kept_count:]
    moved.filter(pk__in=[submission.pk for submission in kept]).update(picked=True)
    effects = []
    if kept:
        effects.append(f"Selected as final for “{root}”: {_format_submissions(kept)}.")
    if deselected:
        effects.append(
            f"Deselected, because a team has at most {format_count(limit, 'final submission')}: "
            f"{_format_submissions(deselected)}."
        )
    return effects


def _format_submissions(submissions: list[Submission]) -> str:
    return format_list([f"{submission.file_name} (submission {submission.pk})" for submission in submissions])
