"""Django's settings."""

import os
from datetime import datetime
from pathlib import Path

import dj_database_url

BASE_DIR = Path(__file__).resolve().parent.parent
HOME = Path(os.environ["SCHEDDESK_HOME"])
SECRET_KEY = "scaffold"
TIME_ZONE = "UTC"
USE_TZ = True
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "routines",
    "checklist",
    "scheddesk",
]

if url := os.environ.get("SCHEDDESK_DATABASE_URL"):
    DATABASES = {"default": dj_database_url.parse(url)}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": HOME / "scheddesk.sqlite3",
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            },
        }
    }

BUILT_IN_MODULES: list[str] = []

WINDOW_START: datetime | None = None
KEEP_EVENTS_DAYS = 730
KEEP_EVENTS_COUNT = 5_000_000
KEEP_OUTPUT_DAYS = 400
KEEP_OUTPUT_COUNT = 200_000
KEEP_CHECKLIST_DAYS = 2555
KEEP_CHECKLIST_COUNT = 2_000_000
