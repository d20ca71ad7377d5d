"""The scenarios by name. Those that restart the site come last."""

from benchmarks.isolation.scenarios import account_limits, faults, jobs

SCENARIOS = {
    "checks": jobs.check_large_workbooks,
    "long-polls": account_limits.send_long_polls,
    "storage": account_limits.exceed_storage_limits,
    "transfers": account_limits.pause_downloads_and_post_large_body,
    "data-zip": jobs.download_new_data_archive,
    "debrief": jobs.open_uncached_debrief,
    "sample": jobs.download_wide_sample,
    "table": jobs.create_competition_from_large_table,
    "totals": jobs.open_course_totals,
    "markdown": account_limits.save_expanding_markdown,
    "s3": faults.download_from_s3,
    "temporary-files": faults.fill_disk_and_kill_server,
}
