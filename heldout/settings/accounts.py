"""Authentication, email and single sign-on."""

import os

from django.core.exceptions import ImproperlyConfigured

from heldout.environment import get_choice_env, get_int_env, get_public_url

AUTH_USER_MODEL = "competition.User"
AUTHENTICATION_BACKENDS = ["competition.accounts.backends.AccountBackend"]
SESSION_ENGINE = "competition.accounts.sessions"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
PASSWORD_HASHERS = ["competition.accounts.hashers.LowCostArgon2PasswordHasher"]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"

_smtp_security = get_choice_env("HELDOUT_SMTP_SECURITY", "starttls", "tls", "none")
_smtp = {
    "host": os.environ.get("HELDOUT_SMTP_HOST", ""),
    "port": get_int_env("HELDOUT_SMTP_PORT", 587),
    "username": os.environ.get("HELDOUT_SMTP_USER", ""),
    "password": os.environ.get("HELDOUT_SMTP_PASSWORD", ""),
    "use_tls": _smtp_security == "starttls",
    "use_ssl": _smtp_security == "tls",
    "timeout": 10,
}
MAIL_IS_SET_UP = bool(_smtp["host"])
MAILERS: dict[str, dict[str, object]] = {"default": {"OPTIONS": _smtp}}
DEFAULT_FROM_EMAIL = os.environ.get("HELDOUT_MAIL_FROM", "")
if not MAIL_IS_SET_UP:
    MAILERS["default"] = {"BACKEND": "django.core.mail.backends.dummy.EmailBackend"}
elif not (DEFAULT_FROM_EMAIL and get_public_url()):
    raise ImproperlyConfigured("Email needs HELDOUT_MAIL_FROM, and HELDOUT_PUBLIC_URL for its links.")

ACCOUNT_ADAPTER = "competition.accounts.adapters.AccountAdapter"
ACCOUNT_SIGNUP_FORM_CLASS = "competition.accounts.forms.signup.NameForm"
ACCOUNT_FORMS = {
    "change_password": "competition.accounts.forms.passwords.ChangePasswordForm",
    "set_password": "competition.accounts.forms.passwords.SetPasswordForm",
    "reset_password_from_key": "competition.accounts.forms.passwords.ResetPasswordKeyForm",
}
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_CHANGE_EMAIL = True
ACCOUNT_EMAIL_VERIFICATION = "optional" if MAIL_IS_SET_UP else "none"
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Heldout] "
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True
ACCOUNT_SESSION_REMEMBER = True
# A whole class may share one IP address, so only the per-account limits are strict.
ACCOUNT_RATE_LIMITS = {
    "login": "1200/m/ip",
    "login_failed": "600/m/ip,8/5m/key",
    "create_session": "30/10m/key",
    "signup": "1200/m/ip",
    "reset_password": "600/m/ip,5/m/key",
    "reset_password_from_key": "1200/m/ip",
    "confirm_email": "5/10m/key",
}

OIDC_TRUST_EMAIL = os.environ.get("HELDOUT_OIDC_TRUST_EMAIL") == "1"
# allauth appends /.well-known/openid-configuration to the issuer as it is given.
if _issuer := os.environ.get("HELDOUT_OIDC_ISSUER", "").strip().rstrip("/"):
    if not (os.environ.get("HELDOUT_OIDC_CLIENT_ID") and os.environ.get("HELDOUT_OIDC_CLIENT_SECRET")):
        raise ImproperlyConfigured(
            "Single sign-on needs HELDOUT_OIDC_CLIENT_ID and HELDOUT_OIDC_CLIENT_SECRET."
        )
    _provider = {
        "provider_id": "sso",
        "name": os.environ.get("HELDOUT_OIDC_NAME") or "Single sign-on",
        "client_id": os.environ["HELDOUT_OIDC_CLIENT_ID"],
        "secret": os.environ["HELDOUT_OIDC_CLIENT_SECRET"],
        "settings": {
            "server_url": _issuer,
            "oauth_pkce_enabled": True,
            "email_authentication": True,
        },
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider]}}
SOCIALACCOUNT_ADAPTER = "competition.accounts.adapters.SingleSignOnAdapter"
SOCIALACCOUNT_EMAIL_AUTHENTICATION_AUTO_CONNECT = True
