import re

from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema


def test_the_schema_is_valid_and_has_no_warnings(viewer):
    schema = viewer.get("schema/")
    validate_schema(schema)
    assert not GENERATOR_STATS, [*GENERATOR_STATS._warn_cache, *GENERATOR_STATS._error_cache]
    assert "$ref" in schema["paths"]["/api/v1/tasks/bulk/"]["post"]["responses"]["409"]
    assert viewer.client.get("/api/v1/schema/?format=yaml").text.startswith("openapi: 3")


def test_the_browser_for_it_loads_only_files_of_this_server(viewer_client, client):
    page = viewer_client.get("/api/v1/docs/").text
    addresses = re.findall(r'(?:src|href|data-schema)="([^"]+)"', page)
    assert len(addresses) == 5
    for address in addresses:
        assert address.startswith("/")
        response = viewer_client.get(address)
        assert response.getvalue()
        assert response.status_code == 200
    assert client.get("/api/v1/docs/", headers={"Accept": "text/html"}).url.startswith("/login/")
