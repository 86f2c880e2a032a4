from tests.site.data.moving import row, store


def test_sources_come_beside_the_contexts_texts(project, api):
    store(project, row(contexts=[{"text": "One", "url": "https://example.org", "score": 2}, "Two"]))
    for answer in (api.get(f"answers/{project.answers.get().pk}/"), api.post("next/")):
        assert answer["contexts"] == ["One", "Two"]
        assert answer["sources"] == [{"url": "https://example.org", "score": 2}, {}]
