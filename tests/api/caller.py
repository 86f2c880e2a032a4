import json

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client


class Caller:
    """Each call asserts its status (any 2xx unless one is given), and returns the reply's JSON or bytes."""

    def __init__(self, token):
        self.client = Client(headers={"Authorization": f"Token {token}"})

    def send(self, method, path, body="", **query):
        return self.client.generic(method, _address(path), body, "application/json", query_params=query or None)

    def get(self, path, status=None, **query):
        return _read(self.send("GET", path, **query), status)

    def delete(self, path, status=None, **query):
        return _read(self.send("DELETE", path, **query), status)

    def post(self, path, status=None, **body):
        return _read(self.send("POST", path, json.dumps(body)), status)

    def patch(self, path, status=None, **body):
        return _read(self.send("PATCH", path, json.dumps(body)), status)

    def put(self, path, status=None, **body):
        return _read(self.send("PUT", path, json.dumps(body)), status)

    def upload(self, path, content, status=None, field="files", **options):
        return _read(self.client.post(_address(path), {field: SimpleUploadedFile("file", content), **options}), status)

    def all(self, path, **query):
        page = self.get(path, **query)
        return page["results"] + (self.all(page["next"]) if page["next"] else [])


def _address(path):
    if path.startswith("http"):
        return path
    return f"/api/v1{path}" if path.startswith("/") else f"/api/v1/projects/trial/{path}"


def _read(response, status):
    content = response.getvalue()
    assert response.status_code == status if status else 200 <= response.status_code < 300, content
    return json.loads(content) if response.get("Content-Type") == "application/json" else content
