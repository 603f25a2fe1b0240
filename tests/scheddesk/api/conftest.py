import pytest


class Api:
    """A client whose paths are under /api/v1/, and whose calls check the status and give the JSON."""

    def __init__(self, client):
        self.client = client

    def send(self, method, path, body=None, status=200, **options):
        url = path if path.startswith("http") else f"/api/v1/{path}"
        response = getattr(self.client, method)(url, body, **options)
        assert response.status_code == status, response.content
        return response.json() if response.content else None

    def get(self, path, status=200):
        return self.send("get", path, status=status)

    def post(self, path, body=None, status=200, **options):
        return self.send("post", path, body, status, **options)

    def create(self, path, **body):
        return self.post(path, body, 201)

    def patch(self, path, body, status=200):
        return self.send("patch", path, body, status)

    def put(self, path, body, status=200):
        return self.send("put", path, body, status)

    def delete(self, path, status=204):
        return self.send("delete", path, status=status)

    def all(self, path, field=None):
        """The items of every page, or one field of each."""
        items = []
        while path:
            page = self.get(path)
            items, path = items + page["results"], page["next"]
        return [item[field] for item in items] if field else items


@pytest.fixture
def api(operator_api):
    return Api(operator_api)


@pytest.fixture
def admin(admin_api):
    return Api(admin_api)


@pytest.fixture
def viewer(viewer_api):
    return Api(viewer_api)


@pytest.fixture
def nobody(api_as):
    return Api(api_as(None))
