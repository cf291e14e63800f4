"""Settings come from the environment: see docs/operations.md."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.utils.csp import CSP

import evaluator
from evaluator.support.process import use_one_blas_thread
from sischallenge.settings import environment
from sischallenge.settings.secret import stored_secret

use_one_blas_thread()

env = environ.Env()
PACKAGE = Path(__file__).parent.parent

DATA_DIR = Path(env.str("SIS_DATA_DIR", "") or "sis-data").resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
SECRET_KEY = env.str("SIS_SECRET_KEY", "") or stored_secret(DATA_DIR / "secret-key")
REDIS_URL = environment.redis_url()
GITHUB_CLIENT_ID = env.str("SIS_GITHUB_CLIENT_ID", "")
GITHUB_SECRET = env.str("SIS_GITHUB_SECRET", "")
SITE_NAME = env.str("SIS_SITE_NAME", "") or "SIS Challenge"

# Addresses and HTTPS
BASE_URL = (env.str("SIS_BASE_URL", "") or "http://127.0.0.1:8000").rstrip("/")
HOSTNAME = urlsplit(BASE_URL).hostname or ""
HTTPS = urlsplit(BASE_URL).scheme == "https"
DEBUG = False
LOCAL_HOSTS = ["localhost", "127.0.0.1", "::1"]
IS_PUBLIC = HOSTNAME not in LOCAL_HOSTS
ALLOWED_HOSTS = [f"[{host}]" if ":" in host else host for host in (HOSTNAME, *LOCAL_HOSTS)]
CSRF_TRUSTED_ORIGINS = [BASE_URL]
CSRF_FAILURE_VIEW = "sischallenge.serving.errors.stale_form"
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HTTPS
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if HTTPS else None
SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]  # asked from inside, past the proxy
ALLAUTH_TRUSTED_PROXY_COUNT = environment.number("SIS_PROXIES", int, 1 if HTTPS else 0)
HSTS = env.str("SIS_HSTS", "")
SECURE_HSTS_INCLUDE_SUBDOMAINS = HSTS in ("subdomains", "preload")
SECURE_HSTS_PRELOAD = HSTS == "preload"
# They ask for those two, and for a mail server, of which we have our own warning.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021", "mail.E001"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "frame-ancestors": [CSP.NONE],
}

INSTALLED_APPS = [
    "sischallenge.accounts",
    "sischallenge.challenges",
    "sischallenge.operations",
    "sischallenge.demo",
    "sischallenge.admin_site.Config",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    *(["allauth.socialaccount.providers.github"] if GITHUB_CLIENT_ID else []),
    "django_htmx",
    "ninja",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "sischallenge.challenges.middleware.limit_body_size",
    "sischallenge.serving.middleware.explain_expired_sign_in",
    "django.contrib.messages.middleware.MessageMiddleware",
    "sischallenge.serving.repeats.ActOnce",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "sischallenge.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [
            PACKAGE / "templates"
            if (PACKAGE / "templates").is_dir()
            else PACKAGE.parent / "templates"
        ],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "sischallenge.accounts.mail.context",
            ]
        },
    }
]
TIME_ZONE = "UTC"
USE_I18N = False
FORMAT_MODULE_PATH = "sischallenge.settings.formats"

# Storage
DATABASES: dict[str, Any] = {
    "default": env.db_url_config(url)
    if (url := environment.database_url())
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "db.sqlite3"}
}
DATABASES["default"] |= {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # SQLite ignores select_for_update, so every transaction takes the write lock at once.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "init_command": "PRAGMA journal_mode=WAL",
        "timeout": 30,
    }
else:
    # Without these, a database that vanishes with no goodbye would be waited for forever.
    patience = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 30_000}
    DATABASES["default"]["OPTIONS"] = patience | DATABASES["default"].get("OPTIONS", {})
CACHES = {
    # Holds the rate limits, which every process must share, and which must outlast Redis.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "rate_limits",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    },
    # Rows of leaderboards, each under all that it shows.
    "template_fragments": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 3000},
    },
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
MEDIA_ROOT = DATA_DIR / "files"  # ground truth and uploads: no URL leads here
FILE_UPLOAD_HANDLERS = ["sischallenge.serving.uploads.ToDisk"]
FILE_UPLOAD_PERMISSIONS, FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o600, 0o700
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "incoming"  # /tmp may be memory, or another file system
FILE_UPLOAD_TEMP_DIR.mkdir(exist_ok=True)
S3_BUCKET = env.str("SIS_S3_BUCKET", "")
STORAGES = {
    "default": {"BACKEND": f"sischallenge.storage.{'s3.Bucket' if S3_BUCKET else 'disk.Disk'}"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
STATICFILES_DIRS = [
    PACKAGE / "static",
    ("sischallenge", Path(evaluator.__file__).parent / "diagnosis/static"),
]
WHITENOISE_USE_FINDERS = True

# Accounts
AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
MAILERS = {"default": environment.mailer(environment.email_url())}
HAS_MAIL_SERVER = "OPTIONS" in MAILERS["default"]
DEFAULT_FROM_EMAIL = env.str("SIS_EMAIL_FROM", "") or f"noreply@{HOSTNAME}"
ACCOUNT_LOGIN_METHODS = {"username", "email"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "email*", "password1*", "password2*"]
ACCOUNT_EMAIL_VERIFICATION = "mandatory" if HAS_MAIL_SERVER else "none"
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_CHANGE_EMAIL = True  # one address to a person
ACCOUNT_EMAIL_SUBJECT_PREFIX = f"[{SITE_NAME}] "
SOCIALACCOUNT_PROVIDERS = {
    "github": {
        "APPS": [{"client_id": GITHUB_CLIENT_ID, "secret": GITHUB_SECRET}],
        "SCOPE": ["user:email"],
    }
}
ACCOUNT_ADAPTER = "sischallenge.accounts.adapter.Adapter"
DEMO_ORGANIZER = "demo-organizer"
ACCOUNT_USERNAME_BLACKLIST = [DEMO_ORGANIZER]

# The queue
LEASE_SECONDS = environment.number("SIS_LEASE_SECONDS", float, 12)
SCORING_SECONDS = environment.number("SIS_SCORING_SECONDS", float, 600)
SCORING_MEGABYTES = environment.number("SIS_SCORING_MEGABYTES", int, 8192)
MAX_ATTEMPTS = 3

# Watching
METRICS_TOKEN = env.str("SIS_METRICS_TOKEN", "")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "%(asctime)s %(levelname)s %(message)s"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": "%(levelname)s %(name)s %(process)d %(message)s",
            "timestamp": True,
        },
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": env.str("SIS_LOG_FORMAT", "") or "text",
        }
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"sischallenge": {"level": "INFO"}, "gunicorn.error": {"propagate": True}},
}
