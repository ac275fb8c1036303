"""Django's settings. What an administrator can set comes from HEADRACE_* variables."""

import os
from datetime import timedelta
from pathlib import Path

from django.http.request import split_domain_port

from studio import config, home_files

HEADRACE_HOME = home_files.home_folder()
HEADRACE_LOCAL = config.flag("HEADRACE_LOCAL")
HEADRACE_ENV = config.environment_name()
HEADRACE_SERVED_FOLDER = os.environ.get("HEADRACE_SERVED_FOLDER", "")
HEADRACE_BROKER_URL = os.environ.get("HEADRACE_BROKER_URL", "")
HEADRACE_WORKER_THREADS = config.worker_threads()
HEADRACE_LEASE = config.lease_length()
# If it is empty, `cli.home` says so, or makes one once it has seen that the database is empty.
HEADRACE_SECRETS_KEY = home_files.secrets_key(
    HEADRACE_HOME, is_new=not home_files.may_have_database(HEADRACE_HOME)
)
HEADRACE_FILE_ROOTS = tuple(
    Path(root).expanduser().resolve() for root in config.listed("HEADRACE_FILE_ROOTS", os.pathsep)
)
HEADRACE_PERMISSIONS = config.permissions()
HEADRACE_PUBLIC_URL = config.origin("HEADRACE_PUBLIC_URL")
# Where the callbacks of a triggered run arrive. `serve` fills it in if there is no public URL.
HEADRACE_OWN_URL = HEADRACE_PUBLIC_URL
HEADRACE_OWN_API = config.OWN_API
HEADRACE_OIDC = config.identity_provider()
HEADRACE_MAIL = config.mail_server()
HEADRACE_TRUSTED_PROXIES = config.networks("HEADRACE_TRUSTED_PROXIES")

DEBUG = False
SECRET_KEY = home_files.key("HEADRACE_SESSION_KEY", HEADRACE_HOME / "session.key")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *config.listed("HEADRACE_ALLOWED_HOSTS")]
# A client that forges these misleads only itself, and the host must still be an allowed one.
USE_X_FORWARDED_HOST = True
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
if HEADRACE_PUBLIC_URL:
    ALLOWED_HOSTS.append(split_domain_port(HEADRACE_PUBLIC_URL.partition("://")[2])[0])
    CSRF_TRUSTED_ORIGINS = [HEADRACE_PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HEADRACE_PUBLIC_URL.startswith("https:")

DATABASES = {"default": config.database(HEADRACE_HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    # It comes first, so that `runserver` serves static files the way `serve` does.
    "whitenoise.runserver_nostatic",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "factories",
    "factories.git",
    "runner",
    "runner.monitoring",
    "studio.access",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "studio.access.rules.DenyByDefault",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "studio.access.middleware.content_security_policy",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "studio.urls"
WSGI_APPLICATION = "studio.wsgi.application"

# A wheel holds these two folders inside the package. A checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "studio.authoring.tags",
                "studio.frame.tags",
                "studio.monitoring.timeline_tags",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "studio.frame.context.frame",
            ],
        },
    }
]
# Served from where they are, so that there is no `collectstatic` step.
STATIC_URL = "/static/"
STATIC_ROOT = _ASSETS / "static"

LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "sign-in"
SESSION_COOKIE_NAME = "headrace_session"
CSRF_COOKIE_NAME = "headrace_csrf"
# It limits the life of the link that `serve` prints.
PASSWORD_RESET_TIMEOUT = 24 * 60 * 60
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}"}
    for name in ("MinimumLengthValidator", "CommonPasswordValidator", "NumericPasswordValidator")
]
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
    "studio.access.oauth.ClientSecretBackend",
]
# By name and address together, so that a stranger cannot lock someone out from elsewhere.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_SENSITIVE_PARAMETERS = ["client_secret", "client_assertion", "csrfmiddlewaretoken"]
AXES_CLIENT_IP_CALLABLE = "studio.access.proxies.client_address"
AXES_LOCKOUT_CALLABLE = "studio.access.throttling.locked_out"
AXES_ENABLE_ADMIN = False
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * 1024 * 1024

USE_I18N = False
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        "axes": {"level": "ERROR"},
        # Their messages quote URLs and statements, which can hold secrets.
        "azure": {"level": "CRITICAL"},
        "paramiko": {"level": "CRITICAL"},
        "sqlglot": {"level": "CRITICAL"},
    },
}
