from scheddesk.modules.models.celery import Broker, CeleryTask
from scheddesk.modules.models.endpoint import Endpoint
from scheddesk.modules.models.query import Connection, Query
from scheddesk.modules.models.secret import Secret

__all__ = ["Broker", "CeleryTask", "Connection", "Endpoint", "Query", "Secret"]
