"""What makes two questions or answers the same, and the seeded draws that place them.

Stored rows and exports depend on every byte hashed here, so none of it may change.
"""

import hashlib
import unicodedata
from collections.abc import Mapping, Sequence
from json.encoder import encode_basestring_ascii

RANK_BITS = 47  # a rank stays exact as a JSON number, and leaves 16 bits of a position for the shuffle
SHUFFLE_BITS = 16


def canonical(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def question_digest(key: str, text: str = "", history: Sequence[Mapping[str, str]] = ()) -> str:
    """A question is known by the user's id, or else by its text and history."""
    if key:
        return _digest("id", key)
    turns = (canonical(turn.get(field, "")) for turn in history for field in ("role", "content"))
    return _digest("text", canonical(text), *turns)


def answer_digest(text: str, contexts: Sequence[str]) -> str:
    return _digest(canonical(text), *map(canonical, contexts))


def conversation_digest(conversation: str) -> str:
    """Stands in for a question's digest in the draws, so that a conversation's turns share a place and a half."""
    return _digest("conversation", conversation)


def unit_digest(question: str, conversation: str) -> str:
    """The digest of a question's sampling unit: its conversation, or else the question itself."""
    return conversation_digest(conversation) if conversation else question


def rank(seed: str, question: str) -> int:
    """The place of a question, given by its digest, in the project's random order."""
    return _draw(seed, "order", question) >> (64 - RANK_BITS)


def is_sealed(seed: str, question: str) -> bool:
    return _draw(seed, "half", question) % 2 == 1


def overlap_draw(seed: str, question: str) -> float:
    """Uniform on [0, 1) and independent of the order. Questions below the project's share get more labels."""
    return (_draw(seed, "overlap", question) >> 11) / 2**53


def position(seed: str, question_rank: int, answer: str) -> int:
    """A question's answers follow one another, shuffled so that their order says nothing of their systems."""
    return question_rank << SHUFFLE_BITS | _draw(seed, "shuffle", f"{question_rank}:{answer}") >> (64 - SHUFFLE_BITS)


def placement(seed: str, question: str, question_rank: int, conversation: str, answer: str) -> tuple[int, float]:
    """An answer's position and overlap draw. A question that got its rank before its conversation stays by itself."""
    unit = unit_digest(question, conversation)
    if not conversation or rank(seed, unit) != question_rank:
        return position(seed, question_rank, answer), overlap_draw(seed, question)
    # Turns share a rank, so one byte of the shuffle orders the turns and the other each turn's answers.
    turn, among_answers = _draw(seed, "turn", question) >> 56, _draw(seed, "shuffle", f"{question}:{answer}") >> 56
    return question_rank << SHUFFLE_BITS | turn << 8 | among_answers, overlap_draw(seed, unit)


def wanted_at(overlap_draw: float, labels_wanted: int, overlap_share: float) -> int:
    """How many labels an answer with this draw gets."""
    return labels_wanted if overlap_draw < overlap_share else 1


def _digest(*texts: str) -> str:
    as_json = f"[{', '.join(map(encode_basestring_ascii, texts))}]"  # as `json.dumps` writes it, without its set-up
    return hashlib.sha256(as_json.encode()).hexdigest()[:32]


def _draw(seed: str, purpose: str, digest: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed}:{purpose}:{digest}".encode()).digest()[:8])
