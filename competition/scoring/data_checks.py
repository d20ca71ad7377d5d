"""Checks of a competition's answer key and data files for leaks and mismatches."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import BinaryIO

from django.core.files.storage import default_storage

from competition.common.answer_key_cache import get_answer_key
from competition.common.audit import record_audit_entry
from competition.common.exceptions import ConfirmCallback, ConflictError
from competition.common.locking import lock_competition
from competition.common.permissions import CompetitionViewer
from competition.jobs.computations import computation
from competition.models import Competition, DataFile, Solution, TableSplit
from mlcore.review import Finding, find_leaks, review, sort_findings
from mlcore.review.finding import MISMATCH_CODES

NO_DATA_FILES_FINDING = Finding(
    "warning", "no_data_files", "There are no data files. Add them, unless students get the data elsewhere."
)
# These warnings can indicate a leak or an unusable competition, but some courses intend them.
WARNING_CODES_TO_CONFIRM = ("id_order", "download_not_checked", NO_DATA_FILES_FINDING.code)


class AcceptableFindingsError(ConflictError):
    """A data file was rejected only for findings that an instructor may accept."""


def review_competition_data(viewer: CompetitionViewer, solution: Solution) -> list[Finding]:
    """Return the findings about `solution` and the competition's data files, errors first.

    A finding that an instructor has accepted gets the level "info".
    """
    findings = _review_files.get_result(viewer, solution)
    accepted_keys = _get_accepted_finding_keys(viewer.competition)
    reviewed = [
        replace(finding, level="info", message=f"Accepted: {finding.message}")
        if finding.is_acceptable and _get_finding_key(finding) in accepted_keys
        else finding
        for finding in findings
    ]
    return sort_findings(reviewed)


def require_publishable_data(viewer: CompetitionViewer, solution: Solution, confirm: ConfirmCallback) -> None:
    """Raise ConflictError `not_ready` if the review finds an error.

    Call `confirm` if it finds one of `WARNING_CODES_TO_CONFIRM`.
    """
    findings = review_competition_data(viewer, solution)
    if errors := [finding for finding in findings if finding.level == "error"]:
        raise ConflictError("not_ready", _join_messages(errors))
    if warnings := [finding.message for finding in findings if finding.code in WARNING_CODES_TO_CONFIRM]:
        confirm("data_warnings", "\n".join(warnings))


def require_safe_solution(competition: Competition, solution: Solution) -> None:
    """Raise ConflictError `leaks_labels` if the data files of a published `competition` reveal `solution`.

    Findings that were accepted, or that also apply to the active solution, are ignored.
    """
    if not competition.published_at:
        return
    paths, test_paths = get_data_file_paths(competition), _get_test_paths(competition)
    # Test data for new rows can only be added after the answer key, so a mismatch is expected here.
    errors = [
        error for error in _find_errors(solution, paths, test_paths) if error.code not in MISMATCH_CODES
    ]
    if errors:
        known_keys = _get_accepted_finding_keys(competition) | set(
            map(_get_finding_key, _find_errors(competition.active_solution, paths, test_paths))
        )
        if errors := [error for error in errors if _get_finding_key(error) not in known_keys]:
            raise ConflictError("leaks_labels", _join_messages(errors))


def require_safe_data_file(
    competition: Competition,
    solution: Solution,
    file: DataFile,
    accept_findings: bool,
    reject_unchecked: bool,
) -> list[Finding]:
    """Raise ConflictError if `competition` is published and adding the unsaved `file` causes a new error.

    With `accept_findings`, return the acceptable errors instead of raising AcceptableFindingsError. Without
    it, `reject_unchecked` also rejects a file whose content cannot be checked.
    """
    if not competition.published_at:
        return []
    paths, test_paths = get_data_file_paths(competition), _get_test_paths(competition)
    if replaced_path := paths.pop(file.name, None):
        test_paths[f"former/{file.name}"] = replaced_path
    findings = _find_leaks(solution, {**paths, file.name: file.file.name}, test_paths)
    # Test data may be added as several files, so rows count as missing only if a replacement drops them.
    errors = [
        error
        for error in findings
        if error.level == "error"
        and (error.code != "test_rows_missing" or (error.subject == file.name and replaced_path))
    ]
    if errors:
        known_keys = {
            (code, subject)
            for code, subject in _get_accepted_finding_keys(competition)
            if subject != file.name
        }
        known_keys |= set(map(_get_finding_key, _find_errors(solution, paths, test_paths)))
        errors = [error for error in errors if _get_finding_key(error) not in known_keys]
    are_acceptable = all(error.is_acceptable for error in errors)
    if errors and not (are_acceptable and accept_findings):
        code = "data_mismatch" if all(error.code in MISMATCH_CODES for error in errors) else "leaks_labels"
        raise (AcceptableFindingsError if are_acceptable else ConflictError)(code, _join_messages(errors))
    unchecked = [
        finding for finding in findings if _get_finding_key(finding) == ("download_not_checked", file.name)
    ]
    if unchecked and reject_unchecked and not accept_findings:
        raise AcceptableFindingsError("download_not_checked", _join_messages(unchecked))
    return errors


@contextmanager
def lock_after_check(competition: Competition, check: Callable[[], None]) -> Iterator[None]:
    """Call `check`, then hold the lock of `competition` until the block exits.

    `check` reads whole files, so it runs outside the lock. It is repeated if the data files, the answer key
    or the publication state changed before the lock was taken.
    """
    while True:
        competition.refresh_from_db()
        checked_state = _get_checked_state(competition)
        check()
        with lock_competition(competition):
            if _get_checked_state(competition) == checked_state:
                yield
                return


def accept_finding(viewer: CompetitionViewer, code: str, subject: str) -> None:
    """Accept the error `code` about `subject`, a column or a file name, so that it blocks nothing."""
    viewer.require_instructor()
    with lock_competition(competition := viewer.competition):
        if competition.accepted_findings.get_or_create(code=code, subject=subject)[1]:
            record_audit_entry(viewer, "file", f"Accepted the finding {code} about “{subject}”")


def get_data_file_paths(competition: Competition) -> dict[str, str]:
    """Return the storage path of each data file, by name. The answer key is never among them."""
    return dict(competition.files.values_list("name", "file"))


def _list_reviewed_paths(solution: Solution) -> list[dict[str, str]]:
    return [get_data_file_paths(solution.competition), _get_test_paths(solution.competition)]


@computation("Checking the data files", version=_list_reviewed_paths)
def _review_files(solution: Solution) -> list[Finding]:
    paths, test_paths = _list_reviewed_paths(solution)
    findings = review(get_answer_key(solution), _make_openers(paths), _make_openers(test_paths))
    return findings if paths else [*findings, NO_DATA_FILES_FINDING]


def _get_checked_state(competition: Competition) -> tuple[object, ...]:
    solution_id = competition.next_solution_id or competition.solution_id
    return competition.published_at, solution_id, get_data_file_paths(competition)


def _make_openers(paths: Mapping[str, str]) -> dict[str, Callable[[], BinaryIO]]:
    return {name: partial(default_storage.open, path) for name, path in paths.items()}  # type: ignore[misc]


def _get_test_paths(competition: Competition) -> dict[str, str]:
    """Return the path of the generated test rows, which students may have even if test.csv was deleted."""
    split = TableSplit.objects.filter(competition=competition).first()
    return {"test.csv": split.test_file.name} if split else {}


def _find_errors(
    solution: Solution, paths: Mapping[str, str], test_paths: Mapping[str, str]
) -> list[Finding]:
    return [finding for finding in _find_leaks(solution, paths, test_paths) if finding.level == "error"]


def _find_leaks(solution: Solution, paths: Mapping[str, str], test_paths: Mapping[str, str]) -> list[Finding]:
    return find_leaks(get_answer_key(solution), _make_openers(paths), _make_openers(test_paths))


def _get_accepted_finding_keys(competition: Competition) -> set[tuple[str, str]]:
    return set(competition.accepted_findings.values_list("code", "subject"))


def _get_finding_key(finding: Finding) -> tuple[str, str]:
    return finding.code, finding.subject


def _join_messages(findings: Iterable[Finding]) -> str:
    return " ".join(finding.message for finding in findings)
