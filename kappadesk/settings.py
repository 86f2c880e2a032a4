"""The one settings file. docs/deployment.md lists the environment variables."""

import os
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from kappadesk import __version__, resources
from kappadesk.errors import InputError
from kappadesk.home import prepare_home, private_file, secret_key

HOME = prepare_home()
SECRET_KEY = os.environ.get("KAPPADESK_SECRET_KEY") or secret_key(HOME)
DEBUG = os.environ.get("KAPPADESK_DEBUG") == "1"

PUBLIC_URL = os.environ.get("KAPPADESK_URL", "").rstrip("/")
BEHIND_HTTPS = PUBLIC_URL.startswith("https://")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "axes",
    "django_htmx",
    "template_partials",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "annotate",
    "judges",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "annotate.web.heavy_pages.HeavyPageMiddleware",
    "annotate.web.repeats.RepeatedFormMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "annotate.web.middleware.ProblemMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "kappadesk.urls"
WSGI_APPLICATION = "kappadesk.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [resources.TEMPLATES],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "annotate.accounts.sso.for_templates",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "template_partials.templatetags.partials",
                "annotate.web.filters",
                "annotate.web.navigation",
                "annotate.labels.tag_box",
            ],
        },
    }
]


def _database() -> dict[str, Any]:
    url = os.environ.get("DATABASE_URL")
    if url and not url.startswith(("postgres://", "postgresql://")):
        raise InputError("DATABASE_URL must start with postgresql://. Leave it unset to use SQLite.")
    if url:
        try:
            return dict(dj_database_url.parse(url, conn_max_age=600, conn_health_checks=True))
        except ValueError as error:
            raise InputError("DATABASE_URL cannot be read. Percent-encode any special characters in it.") from error
    return {
        "ENGINE": "annotate.db.sqlite",
        "NAME": private_file(HOME / "kappadesk.sqlite3"),
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "timeout": 60,
            # FULL: an acknowledged label survives a power cut, not only a crash.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA wal_autocheckpoint=5000;"
            "PRAGMA cache_size=-32000",  # in KB: answers are read in random order
        },
    }


DATABASES = {"default": _database()}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
REDIS_URL = os.environ.get("REDIS_URL", "")


def _openid_provider() -> dict[str, str]:
    given = {name: os.environ.get(f"KAPPADESK_OIDC_{name}", "") for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")}
    if not any(given.values()):
        return {}
    if missing := [f"KAPPADESK_OIDC_{name}" for name, value in given.items() if not value]:
        raise InputError(f"Single sign-on also needs {' and '.join(missing)}.")
    issuer = urlsplit(given["ISSUER"])
    if issuer.scheme != "https" and (issuer.scheme != "http" or issuer.hostname not in ("localhost", "127.0.0.1")):
        raise InputError("KAPPADESK_OIDC_ISSUER must start with https://.")
    return given | {"NAME": os.environ.get("KAPPADESK_OIDC_NAME") or issuer.hostname or ""}


OIDC = _openid_provider()
_passwords = os.environ.get("KAPPADESK_PASSWORDS") or "on"
if _passwords != "on" and (_passwords != "off" or not OIDC):
    raise InputError("KAPPADESK_PASSWORDS must be “on”, or “off” if single sign-on is set (KAPPADESK_OIDC_ISSUER).")
PASSWORDS = _passwords == "on"
AUTH_USER_MODEL = "annotate.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "projects"
LOGOUT_REDIRECT_URL = "sign-in"
# Name and address together, so that one person's typing does not lock out an office.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 8
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False  # or anyone could keep a person locked out
AXES_LOCKOUT_TEMPLATE = "annotate/accounts/locked_out.html"
AXES_VERBOSE = False
AXES_HANDLER = "annotate.accounts.full_disk.LockoutHandler"
SESSION_ENGINE = "annotate.accounts.full_disk"

# Cookies ignore the port, so Django's usual names would collide with other projects on localhost.
SESSION_COOKIE_NAME = "kappadesk_session"
CSRF_COOKIE_NAME = "kappadesk_csrf"
CSRF_FAILURE_VIEW = "annotate.web.middleware.stale_form"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_HTTPS
SECURE_REDIRECT_EXEMPT = [r"^health/$"]
if BEHIND_HTTPS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}
MAX_UPLOAD_BYTES = int(os.environ.get("KAPPADESK_MAX_UPLOAD_MB", "4096")) * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
DATA_UPLOAD_MAX_NUMBER_FILES = 500  # of a folder of documents. Each is held open, so a larger one comes as a zip file

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LOCALE_PATHS = [resources.PACKAGE / "locale"]
TIME_ZONE = "UTC"
USE_TZ = True

STATIC_URL = "/static/"
STATICFILES_DIRS = [resources.STATIC]
WHITENOISE_USE_FINDERS = True
WHITENOISE_AUTOREFRESH = DEBUG

REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_AUTHENTICATION_CLASSES": ["annotate.accounts.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["annotate.web.parsing.JSONParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "annotate.web.parsing.AlwaysJSON",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "EXCEPTION_HANDLER": "annotate.web.api_errors.handle",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Kappadesk API",
    "DESCRIPTION": "Make a token on your account page, and send it as `Authorization: Token kd_...`.",
    "VERSION": __version__,
    "TAGS": [{"name": name} for name in ("projects", "data", "labelling", "judges", "runs", "reports")],  # come first
    "COMPONENT_SPLIT_REQUEST": True,
    "COMPONENT_SPLIT_PATCH": False,
    "POSTPROCESSING_HOOKS": [],  # keeps choices beside their fields
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": os.environ.get("KAPPADESK_LOG_LEVEL", "WARNING").upper()},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        # It would log an outage several times a second. Sweeps and `enqueue` report the same one.
        "huey.consumer": {"level": "CRITICAL"},
        # They would log each request's whole URL, and a service's URL can hold a key.
        "httpx2": {"level": "WARNING"},
        "httpcore2": {"level": "WARNING"},
        "waitress.queue": {"level": "ERROR"},
    },
}
