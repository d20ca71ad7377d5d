"""Routes for invitations."""

from django.urls import path

from competition.invitations.api import InvitationAcceptView, InvitationEmailView, InvitationExportView
from competition.invitations.views import download_invitations, email_invitations, open_invitation

site_pages = [
    path("invitations/<slug:secret>/", open_invitation, name="invitation"),
]

course_pages = [
    path("people/invitations.csv", download_invitations, name="invitation_links"),
    path("people/mail/", email_invitations, name="mail_invitations"),
]

site_api = [
    path("invitations/<slug:secret>/", InvitationAcceptView.as_view(), name="accept_invitation"),
]

course_api = [
    path("invitations.csv", InvitationExportView.as_view(), name="invitation_links"),
    path("invitations/mail/", InvitationEmailView.as_view(), name="mail_invitations"),
]
