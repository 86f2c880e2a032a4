import hashlib
import json

from hypothesis import given
from hypothesis import strategies as st

from kappadesk.identity import question_digest


@given(st.text(st.characters(), min_size=1))
def test_a_digest_is_the_start_of_the_sha256_of_its_texts_as_json(key):
    assert question_digest(key) == hashlib.sha256(json.dumps(["id", key]).encode()).hexdigest()[:32]
