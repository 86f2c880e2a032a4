import pytest


@pytest.fixture(params=[1, 1000], ids=["row by row", "in one chunk"])
def any_chunks(request, monkeypatch):
    """The result must not depend on where a chunk happens to end."""
    monkeypatch.setattr("kappadesk.site.data.chunks.CHUNK_RECORDS", request.param)
