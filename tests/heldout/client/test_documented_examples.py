"""The examples in the docs and on the Submit page, run verbatim."""

import re
from pathlib import Path
from uuid import uuid4

from playwright.sync_api import expect

from tests.support.browser import list_accessibility_violations

DOCS = Path(__file__).parents[3] / "docs"


def read_examples(page, language, site, slug):
    """Return the `language` code blocks of the docs' `page`, with the URL of `site` and the name `slug`."""
    text = (DOCS / page).read_text().replace("robots", slug).replace("ml-101", slug)
    text = re.sub(r"https?://heldout\.example\.edu(:8000)?", site.url, text)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_api_docs_examples_run(site, machine, competition):
    slug = f"docs-{uuid4().hex[:8]}"
    instructor, student = site.create_api_sessions(
        f"instructor@{slug}.example.edu", "student17@example.edu", instructor=True
    )
    for name, content in {
        **competition.task.files,
        "solution.csv": competition.task.solution.to_csv(index=False),
    }.items():
        machine.write_file(name, content)
    function, instructor_script, student_script = read_examples("api.md", "sh", site, slug)
    machine.run_shell(function + instructor_script, HELDOUT_TOKEN=instructor.token)
    assert f'"team":"Wheels","score":{competition.expected_score}' in machine.run_shell(
        function + student_script, HELDOUT_TOKEN=student.token
    )


def test_client_docs_examples_run(site, machine, competition, student):
    *commands, proxy_command = read_examples("client.md", "sh", site, competition.slug)
    machine.write_file("example.py", "\n".join(read_examples("client.md", "python", site, competition.slug)))
    output = machine.run_shell("".join([*commands, "python example.py"]), stdin=student.token)
    assert "invalid [{'code': 'missing_ids'" in output
    assert "From my old script" in machine.run_shell(proxy_command, HELDOUT_TOKEN=student.token)
    assert [submission["public_score"] for submission in competition.list_submissions(student)] == [
        None,
        *[competition.expected_score] * 3,
    ]


def test_submit_page_snippets_run(site, browser, machine, competition, student):
    page = browser.open_page(*site.create_sign_in_links(student.get("me/").json()["email"]))
    page.goto(f"{site.url}/c/{competition.slug}/submissions/")
    commands, python, curl, kaggle = page.locator("#snippets pre").all_text_contents()
    machine.write_file("snippet.py", python)
    machine.run_shell(f"{commands}\npython snippet.py\n{kaggle}", stdin=student.token)
    machine.run_shell(curl, HELDOUT_TOKEN=student.token)
    assert [submission["public_score"] for submission in competition.list_submissions(student)] == [
        competition.expected_score
    ] * 4


def test_api_reference_sends_request_under_strict_csp(site, browser, student):
    page = browser.open_page()
    policy = page.goto(f"{site.url}/api/v1/docs/").headers["content-security-policy"]
    assert ("default-src 'self'" in policy, "unsafe" in policy) == (True, False)
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(student.token)
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close", exact=True).last.click()
    assert list_accessibility_violations(page) == []
    page.get_by_text("Get the account that owns the token").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text(student.get("me/").json()["email"])


def test_starter_script_reaches_leaderboard_with_submit_only_token(machine, competition, student):
    path = f"competitions/{competition.slug}/"
    token = student.post("tokens/", json={"name": "Cluster", "submit_only": True}).json()["token"]
    machine.write_file(
        "starter.py", student.get(f"{path}starter/", headers={"Authorization": f"Bearer {token}"}).text
    )
    machine.run_shell("python starter.py", HELDOUT_TOKEN=token)
    (submission,) = competition.list_submissions(student)
    scores_by_team = {
        row["team"]: row["score"] for row in student.get(f"{path}leaderboard/").json()["results"]
    }
    assert scores_by_team[submission["team"]] == submission["public_score"] > 0.85
