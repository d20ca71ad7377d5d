import time
from concurrent.futures import ThreadPoolExecutor

from tests.support.api_journey import assert_json, make_digits_task, open_competition, submit_and_wait
from tests.support.site import SINGLE_PROCESS, ApiSession, Site, wait_until
from tests.upgrade.commands import run_heldout


def test_backup_taken_during_submissions_restores_to_postgresql_and_s3(site, postgres, s3, tmp_path):
    task, backup = make_digits_task(), tmp_path / "site.zip"
    slug, instructor, (student,) = open_competition(site, task, daily_limit=100_000)
    route, content = f"competitions/{slug}/submissions/", task.make_predictions_csv()
    first_submission = submit_and_wait(student, slug, content)
    with ThreadPoolExecutor() as pool:
        backup_future = pool.submit(site.run_command, "backup", backup)
        while not backup_future.done():
            assert_json(student.post(route, files={"file": content}), 201)
            time.sleep(0.02)
        backup_future.result()

    settings = {
        "DATABASE_URL": postgres.create_database("moved"),
        "HELDOUT_S3_PREFIX": "moved",
        **s3.environment,
    }
    restored_site = Site(tmp_path, **SINGLE_PROCESS, **settings)
    restored_site.run_command("restore", backup)
    with restored_site:
        restored_api = ApiSession(restored_site.url, student.token)
        assert assert_json(restored_api.get(f"{route}{first_submission['id']}/")) == first_submission
        newest = submit_and_wait(restored_api, slug, content)
        wait_until(lambda: restored_api.get(f"{restored_site.url}/healthz").json()["queue_depth"] == 0)
        submissions = assert_json(restored_api.get(route))["results"]
        assert submissions[0] == newest
        assert len(submissions) > 2
        assert {submission["public_score"] for submission in submissions} == {
            first_submission["public_score"]
        }
        assert all(
            restored_api.get(f"{route}{submission['id']}/file/").text == content
            for submission in submissions[:10]
        )
        grades_route = f"competitions/{slug}/grades/"
        assert assert_json(ApiSession(restored_site.url, instructor.token).get(grades_route)) == assert_json(
            instructor.get(grades_route)
        )
        assert "is running" in run_heldout(tmp_path, "restore", backup, "--overwrite", **settings).stderr
        assert "Wrote" in restored_site.run_command("backup", tmp_path / "back.zip")
