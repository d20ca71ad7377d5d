"""The zip of all teams' reports for an item."""

from collections.abc import Iterator

from django.utils.text import slugify

from competition.common.deleted_files import open_file_if_present
from competition.common.permissions import CompetitionViewer
from competition.common.zip_stream import stream_zip
from grading.marking.reports import get_latest_reports, record_report_downloads
from grading.marking.sheets import get_marking_sheet
from grading.models import Report
from grading.saved_schemes.selectors import get_scheme_item


def stream_report_archive(viewer: CompetitionViewer, key: str) -> Iterator[bytes]:
    """Yield a zip of each team's next version to mark, or else its newest.

    The versions are recorded as downloaded after the last chunk. Deleted files are omitted.
    """
    item = get_scheme_item(viewer.competition, key)
    latest_reports = get_latest_reports(viewer.competition)
    # The marking sheet omits disqualified teams and teams without a roster student; the archive does not.
    report_by_team = {team_id: reports[key] for team_id, reports in latest_reports.items() if key in reports}
    report_by_team |= {row.id: row.report for row in get_marking_sheet(viewer, item) if row.report}
    report_by_team = {team_id: report for team_id, report in report_by_team.items() if report.file}
    team_names = dict(viewer.competition.teams.values_list("pk", "name"))
    sent_reports = []

    def open_members() -> Iterator[tuple[str, Iterator[bytes]]]:
        for team_id, report in report_by_team.items():
            if blocks := open_file_if_present(report.file.name):
                sent_reports.append(report)
                yield _get_member_path(team_id, team_names[team_id], report), blocks
            elif Report.objects.filter(pk=report.pk).exclude(file="").exists():
                raise FileNotFoundError(report.file.name)

    yield from stream_zip(open_members())
    record_report_downloads(sent_reports)


def _get_member_path(team_id: int, team_name: str, report: Report) -> str:
    directory = slugify(f"{team_name} {team_id}", allow_unicode=True)
    return f"{directory}/{report.file_name.lstrip('.') or 'file'}"
