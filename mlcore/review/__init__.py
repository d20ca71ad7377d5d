"""Checks a competition's answer key and data files for leaks and inconsistencies."""

from collections.abc import Iterable

from mlcore.review.answer_key_checks import (
    check_group_overlap,
    check_id_order,
    check_labels_in_ids,
    check_metrics_defined,
    check_public_first,
    check_similar_classes,
    check_split_coverage,
    check_targets,
)
from mlcore.review.data_files import read_training_classes, review_data_files
from mlcore.review.detectable_difference import estimate_detectable_difference
from mlcore.review.file_scanner import FileOpeners
from mlcore.review.finding import Finding
from mlcore.scoring.answer_key import AnswerKey

__all__ = ["FileOpeners", "Finding", "find_leaks", "read_training_classes", "review", "sort_findings"]

_LEVELS = ("error", "warning", "info")


def review(
    key: AnswerKey, downloads: FileOpeners, former_test_data: FileOpeners | None = None
) -> list[Finding]:
    """Check `key` and the data files in `downloads`, and return the findings with errors first.

    `downloads` maps each file name to a function that opens it as a seekable file. `former_test_data` has
    further files of test rows that students may have. Their rows are only looked up in `downloads`.
    """
    file_review = review_data_files(key, downloads, former_test_data or {})
    checks = (
        check_metrics_defined,
        check_split_coverage,
        check_similar_classes,
        check_targets,
        check_group_overlap,
        check_labels_in_ids,
    )
    findings = [finding for check in checks for finding in check(key)]
    findings += (
        check_public_first(key, *file_review.timeline) if file_review.timeline else check_id_order(key)
    )
    return sort_findings([*findings, *estimate_detectable_difference(key), *file_review.findings])


def find_leaks(
    key: AnswerKey, data_files: FileOpeners, former_test_data: FileOpeners | None = None
) -> list[Finding]:
    """Return only the findings of `review` that concern the ids and the data files."""
    return [*check_labels_in_ids(key), *review_data_files(key, data_files, former_test_data or {}).findings]


def sort_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Return `findings` with errors first, then warnings."""
    return sorted(findings, key=lambda finding: _LEVELS.index(finding.level))
