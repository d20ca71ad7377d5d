"""A real OpenID Connect provider on loopback, and signing in through it."""

import requests
from django.test import Client

LOGIN_PATH = "/accounts/oidc/sso/login/"


def authorize_subject(authorization_url, subject, claims):
    """Sign `subject` in at the provider with `claims`, and return the callback URL that it redirects to."""
    issuer = authorization_url.partition("/oauth2/")[0]
    requests.put(f"{issuer}/users/{subject}", json=claims, timeout=10).raise_for_status()
    reply = requests.post(authorization_url, {"sub": subject}, allow_redirects=False, timeout=10)
    return reply.headers["Location"]


def sign_on(subject, claims, *, client=None, **parameters):
    """Return the client. Its `landing_page` is the page that the single sign-on led to."""
    client = client or Client()
    callback_url = authorize_subject(client.post(LOGIN_PATH, parameters)["Location"], subject, claims)
    client.landing_page = client.get(callback_url, follow=True)
    return client
