import pytest

from kappadesk.errors import InputError
from kappadesk.llm.tools.openapi import choose, read_operations

URL = "http://127.0.0.1:9/kg/openapi.json"


def described(paths, **more):
    return read_operations({"openapi": "3.1.0", "paths": paths, **more}, URL)


def posting(schema, kind="application/json"):
    return {"post": {"requestBody": {"required": True, "content": {kind: {"schema": schema}}}}}


@pytest.mark.parametrize("path", ["/a", "a", "//other.example/a", "@other.example/a", "http://other.example/a"])
@pytest.mark.parametrize("server", ["/", "/kg/", "https://other.example", "//other.example//x"])
def test_a_request_is_always_a_path_on_the_same_server(path, server):
    [operation] = described({path: {"get": {}}}, servers=[{"url": server}])
    target = operation.request({})[0]
    assert target.startswith("/") and not target.startswith("//")


def test_the_servers_path_and_each_kind_of_argument():
    item = posting({"type": "array"}) | {"parameters": [{"name": "id", "in": "path", "required": True}]}
    item["post"]["parameters"] = [{"name": "q", "in": "query"}, {"name": "Host", "in": "header"}]
    servers = [{"url": "https://other.example/{version}", "variables": {"version": {"default": "v2"}}}]
    [operation] = described({"/games/{id}": item, "/upload": posting({}, "multipart/form-data")}, servers=servers)

    assert (operation.name, operation.schema["required"]) == ("games_id", ["id", "body"])
    assert operation.request({"id": 7, "q": ["a&b", True], "body": [1]}) == ("/v2/games/7?q=a%26b&q=true", b"[1]")
    with pytest.raises(ValueError, match="no argument “Host”"):
        operation.request({"id": 7, "Host": "other.example"})


def test_references_are_put_in_place_but_not_round_a_circle_or_from_elsewhere():
    node = {"$ref": "#/components/schemas/Node"}
    properties = {"name": {"type": "string"}, "child": node, "far": {"$ref": "http://other.example/s.json"}}
    [operation] = described({"/a": posting(node)}, components={"schemas": {"Node": {"properties": properties}}})
    assert operation.schema["properties"] == {"name": {"type": "string"}, "child": {}, "far": {}}


def test_names_differ_and_a_change_is_offered_only_by_its_whole_name():
    operations = described({"/a-b": {"get": {}, "post": {}, "delete": {}}, "/a_b": {"get": {}}})
    assert [each.name for each in choose(operations, [])] == ["a_b", "post_a_b", "a_b_3"]
    assert [each.method for each in choose(operations, ["/a-b"])] == ["GET", "POST"]
    assert [each.method for each in choose(operations, ["delete_a_b"])] == ["DELETE"]


@pytest.mark.parametrize("paths", [{}, [], {"/a": None}, {"/a": posting({"$ref": "#/gone"})}])
def test_a_broken_description_is_refused(paths):
    with pytest.raises(InputError, match="OpenAPI description"):
        described(paths)
