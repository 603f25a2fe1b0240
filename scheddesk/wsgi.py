"""The pages and the API as a WSGI application, for a site that runs a web server of its own."""

import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "scheddesk.settings")
application = get_wsgi_application()
