"""Recognises an answer that only declines, in English or Chinese. One that may also say something is not claimed."""

import re
import unicodedata

_CLAUSE_END = re.compile(r"[.!?;:,。、\n]+|\s[-–]\s|—+")
_POLITE = (
    r"(i'?m |i am )?(so |very |really )?(sorry|afraid)|i apologi[sz]e|(my )?apologies|unfortunately|well|hmm+|honestly"
    r"|(真的?|很|非常|十分)?(抱歉|遗憾|遺憾)|对不起|對不起|不好意思"
)
_PREAMBLE = (
    r"(based on|from|given|according to) the (\w+ )?(information|context|documents?|passages?|sources?|references?)"
    r"( provided| given)?|根据(现有|已有|所?提供|给定|以上|上述)?的?(信息|资料|文档|内容|上下文)"
)
_NOTHING_SAID = re.compile(rf"{_POLITE}|{_PREAMBLE}|please (try|rephrase|provide|clarify)\b.*|请(提供|换|补充).*")
_LEAD = re.compile(rf"^(({_POLITE}) ?)?(but )?")
_DECLINES = re.compile(
    r"i (really |just )?(do not|don'?t) know\b.*"
    r"|(i have )?no idea|(i'?m |i am )?not sure|(do not|don'?t) know|unknown|no answer|unanswerable"
    r"|(i'?m|i am) not sure (about|of|what|who|which|when|where|how|why)\b.*"
    r"|(i (cannot|can'?t|can not|could not|couldn'?t)|(i'?m|i am|i was) (unable|not able) to)"
    r" (answer|help with|determine|find (the answer|an answer|any information|that information))\b.*"
    r"|i (do not|don'?t) have (the answer|an answer|(enough|sufficient|any|that|this|specific|the) information)\b.*"
    r"|我(也|还|并|真的|暂时|目前)?(不知道|不清楚|不确定|不確定|不了解|(无法|無法|不能)(回答|确定|確定)).*"
    r"|我(也|还|并|暂时|目前)?没有(足够|相关)的?(信息|资料).*"
    r"|不知道|不清楚|不确定|未知|信息不足|(无法|無法)(回答|确定|確定|推断)(这个|该|此|您的|你的)?(问题)?"
    r"|(没有?|未)找到(相关的?)?(信息|资料|内容|答案)"
)
_GOES_ON = re.compile(
    r"\b(but|though|although|however|maybe|perhaps|probably|because|since|other than|except|besides|i think)\b|[(]"
    r"|但|不过|可能|也许|大概|应该|因为"
)
_LONGEST = 400


def is_refusal(answer: str) -> bool:
    if len(answer) > _LONGEST:
        return False
    text = re.sub("[‘’ʼ`]", "'", unicodedata.normalize("NFKC", answer).casefold())
    clauses = [" ".join(clause.strip(" \t\r*\"'“”").split()) for clause in _CLAUSE_END.split(text)]
    said = [_LEAD.sub("", clause) for clause in clauses if clause and not _NOTHING_SAID.fullmatch(clause)]
    return bool(said) and all(_DECLINES.fullmatch(clause) and not _GOES_ON.search(clause) for clause in said)
