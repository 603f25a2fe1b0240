"""The pages and the API as a WSGI application, for a site that runs a web server of its own."""

import os

from django.core.wsgi import get_wsgi_application
from django.utils.module_loading import import_string

from scheddesk.backup.in_use import use_folder

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "scheddesk.settings")
application = get_wsgi_application()
use_folder()
import_string("scheddesk.notify.watcher.Watcher")().start()  # its models can be imported only now
