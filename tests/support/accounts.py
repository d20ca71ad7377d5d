"""Sign up, sign in and reset a password through the pages."""

from django.test import Client

PASSWORD = "a long and unusual phrase"
NEW_PASSWORD = "another long and unusual phrase"


def sign_up(email, path="/accounts/signup/"):
    """Return the signed-in client. Its `signup_page` is the page that the sign-up led to."""
    client = Client()
    client.signup_page = client.post(
        path, {"name": "Someone", "email": email, "password1": PASSWORD}, follow=True
    )
    return client


def sign_in(email, password=PASSWORD):
    client = Client()
    client.post("/accounts/login/", {"login": email, "password": password})
    return client


def is_signed_in(client):
    return client.get("/").status_code == 200


def reset_password(link_path):
    """Choose `NEW_PASSWORD` through a reset link, and return the client."""
    client = Client()
    form_path = client.get(link_path, follow=True).request["PATH_INFO"]
    client.post(form_path, {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD})
    return client
