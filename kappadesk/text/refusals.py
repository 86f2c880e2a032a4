"""Recognises an answer that only declines, in English or Chinese. One that may also say something is not claimed."""

import re
import unicodedata

from kappadesk.text.tokens import first_words

_CLAUSE_END = re.compile(r"[.!?;:,。、\n]+|\s[-–]\s|—+")
_POLITE = (
    r"(i'?m |i am )?(so |very |really )?(sorry|afraid)|i apologi[sz]e|(my )?apologies|unfortunately|well|hmm+|honestly"
    r"|(真的?|很|非常|十分)?(抱歉|遗憾|遺憾)|对不起|對不起|不好意思"
)
_SOURCE = (
    r"(based on|from|given|according to|in|with) the (\w+ )?(information|context|documents?|passages?|sources?"
    r"|references?)( provided| given)?"
)
_NOTHING_SAID = re.compile(
    rf"{_POLITE}|{_SOURCE}|根据(现有|已有|所?提供|给定|以上|上述)?的?(信息|资料|文档|内容|上下文)"
    r"|please (try again( later)?|(rephrase|clarify)( (your|the) question)?"
    r"|provide more (context|details|information))|请(提供|补充)更多的?(信息|资料|细节|上下文)|请换一?个问题"
)
_LEAD = re.compile(rf"^(({_POLITE}) ?)?(but )?")
# Only what can state nothing may follow a refusal: "I don't know of any side effect" is an answer.
_IT = r"(it|that|this|(that|this|your|the) question|(the|an) answer( to (that|this|(that|this|your|the) question))?)"
_OBJECT = rf"( (about |of |on |to answer )?({_IT}|(who|what|which|when|where|how|why)( [a-z]+)?))?( {_SOURCE})?"
_CHINESE_OBJECT = r"((来?回答)?(这个|這個|该|此|您的|你的)?(问题|問題)?的?(答案)?)"
_DECLINES = re.compile(
    r"(i (really |just )?(do not|don'?t) know|(i'?m|i am) not sure"
    r"|(i (cannot|can'?t|can not|could not|couldn'?t)|(i'?m|i am|i was) (unable|not able) to)"
    r" (answer|help with|determine|find (the answer|an answer|any information|that information))"
    r"|i (do not|don'?t) have (the answer|an answer|(enough|sufficient|any|that|this|specific|the) information)"
    rf"){_OBJECT}"
    r"|(i have )?no idea|not sure|(do not|don'?t) know|unknown|no answer|unanswerable"
    r"|(我(也|还|并|真的|暂时|目前)?(不知道|不清楚|不确定|不確定|不了解|(无法|無法|不能)(回答|确定|確定))"
    rf"|我(也|还|并|暂时|目前)?没有(足够|相关)的?(信息|资料)|(无法|無法)(回答|确定|確定|推断)){_CHINESE_OBJECT}"
    r"|不知道|不清楚|不确定|未知|信息不足|(没有?|未)找到(相关的?)?(信息|资料|内容|答案)"
)
_DENIES = re.compile(
    r"n'?t\b|\b(no|not|none|nothing|never|neither|nobody|nowhere|cannot|without|n/?a|nan|null|nil|tbd|idk|invalid"
    r"|silent|missing|absent|outside|beyond|scope|topic|un(known|clear|certain|sure|able|\w+(ed|able))"
    r"|(insufficien|declin|refus|abst[ae]|reject|lack|omit|impossib|indetermin|inconclus|confiden|escalat)\w*)\b"
    r"|[不没沒无無未缺拒]|超出|范围"
)
_MOST_WORDS = 8
_LONGEST = 400


def is_refusal(answer: str) -> bool:
    if len(answer) > _LONGEST:
        return False
    clauses = [" ".join(clause.strip(" \t\r*\"'“”").split()) for clause in _CLAUSE_END.split(_folded(answer))]
    said = [_LEAD.sub("", clause) for clause in clauses if clause and not _NOTHING_SAID.fullmatch(clause)]
    return bool(said) and all(map(_DECLINES.fullmatch, said))


def is_plain_fact(reference: str) -> bool:
    """Whether a reference is short and denies nothing. Any other may be saying that the question has no answer."""
    text = _folded(reference)
    return any(map(str.isalnum, text)) and first_words(text, _MOST_WORDS) == text and not _DENIES.search(text)


def _folded(text: str) -> str:
    return re.sub("[‘’ʼ`]", "'", unicodedata.normalize("NFKC", text).casefold()).replace("_", " ")
