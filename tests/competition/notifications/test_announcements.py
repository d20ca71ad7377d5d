"""Announcements by email, against an SMTP server on loopback."""

from competition.lifecycle.services import publish_competition
from competition.notifications.announcements import create_announcement, update_announcement
from tests.support.classroom import Classroom, create_web_client


def test_announcement_is_emailed_once_and_only_after_publication(mail_server):
    classroom = Classroom(publish=False)
    student = classroom.add_student()
    create_announcement(classroom.get_viewer(), "Quiet news")
    announcement = create_announcement(
        classroom.get_viewer(), "New data\nBcc: x@example.edu", "Train & <test>", by_mail=True
    )
    assert mail_server.collect_messages() == {}
    publish_competition(classroom.get_viewer())
    message = mail_server.collect_messages()[student.email]
    assert (message["Bcc"], "Train & <test>" in message.get_content()) == (None, True)
    update_announcement(classroom.get_viewer(), announcement.pk, title="Newer data")
    classroom.add_student()
    assert mail_server.collect_messages() == {}
    assert "Newer data" in create_web_client(student).get("/c/pets/").text
