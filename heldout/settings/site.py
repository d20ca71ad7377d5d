"""Apps, middleware, templates and static files."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).resolve().parent.parent

INSTALLED_APPS = [
    "heldout",
    "grading",
    "competition",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]

MIDDLEWARE = [
    "heldout.ops.middleware.log_requests",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    # Before any middleware that reads the body.
    "competition.jobs.middleware.defer_requests",
    "competition.common.web.middleware.replay_repeated_posts",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "competition.common.web.rejections.RejectionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "competition.accounts.unsent_forms.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "competition.common.web.middleware.ServiceErrorMiddleware",
    "competition.jobs.middleware.resume_deferred_pages",
]

ROOT_URLCONF = "heldout.urls"
WSGI_APPLICATION = "heldout.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # Templates are at the root of a checkout, and inside the `heldout` app in a wheel.
        "DIRS": []
        if (_PACKAGE_DIRECTORY / "templates").is_dir()
        else [_PACKAGE_DIRECTORY.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["competition.templatetags.components"],
        },
    }
]
FORM_RENDERER = "competition.common.web.forms.ComponentFormRenderer"

STATIC_URL = "/static/"
# Static files are served from the packages, so an upgrade needs no `collectstatic`.
WHITENOISE_USE_FINDERS = True

TIME_ZONE = "UTC"
USE_I18N = False
