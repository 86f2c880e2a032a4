"""The names that people give their columns."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# Within a kind, the earlier name wins when a file has two.
_NAMES = {
    "id": "question_id qid query_id item_id example_id sample_id case_id test_id interaction_id id _id uid"
    " 问题id 问题编号 题号 编号",
    "question": "question query user_input user_query user_question question_text customer_question input"
    " prompt questions queries q 问题 問題 提问 用户问题 问句 题目 查询 输入",
    "references": "references reference reference_answers reference_answer gold_answers gold_answer golden_answers"
    " golden_answer ground_truths ground_truth ground_truth_answer expected_output expected_answer expected_response"
    " expected correct_answer correct_answers true_answer right_answer gt_answer truth"
    " ideal_answer ideal gold target targets answers"
    " alt_ans alternative_answers 标准答案 標準答案 参考答案 參考答案 正确答案 标准回答 参考回答 期望答案",
    "answer": "model_answer system_answer generated_answer predicted_answer llm_answer rag_answer actual_answer"
    " candidate_answer actual_output model_output model_response system_response llm_response llm_output"
    " assistant_response assistant_answer bot_response bot_answer response"
    " prediction output completion generation generated_text 模型回答 模型答案 系统回答 系统答案 生成答案 模型输出"
    " 回答 回复 输出 answer 答案",
    "contexts": "contexts retrieved_contexts retrieval_context retrieved_context retrieved_passages retrieved_docs"
    " retrieved_documents retrieved_chunks context source_documents documents docs chunks ctxs"
    " 上下文 检索上下文 检索内容 检索结果 参考资料 参考文档",
    "passages": "passages candidate_passages 候选段落",
    "history": "history chat_history conversation_history 对话历史 历史对话",
    "meta": "meta metadata additional_metadata 元数据",
    "system": "system system_name system_id 系统 系統 系统名称",
    "model": "model model_name model_id 模型 模型名称",
    "latency_ms": "latency_ms response_time_ms duration_ms 延迟_ms 耗时_ms",
    "annotator": "annotator annotator_name annotator_email annotator_id rater rater_id labeler labeller labelled_by"
    " labeled_by annotated_by worker_id grader reviewer 标注员 标注者 标注人 標註者 评分人 评审人",
    "label": "label human_label human_grade human_rating grade rating annotation judgement judgment human"
    " 标签 標籤 标注 标注结果 人工标注 人工标签 人工评分 评级 等级",
    "adjudication": "adjudication adjudicated adjudicated_label final_label final_grade consensus consensus_label"
    " 最终标签 仲裁 仲裁结果 最终结果",
    "criterion": "criterion criteria dimension aspect 维度 评价维度",
    "note": "note notes comment comments 备注 備註",
    "tags": "failure_tags failure_tag error_tags failure_modes failure_mode 失败标签 错误标签",
    "seconds": "seconds lead_time",
    "time": "time labelled_at labeled_at annotated_at updated_at created_at timestamp 标注时间",
    "judge": "judge judge_name judge_model evaluator metric 裁判 评审模型",
    "verdict": "verdict judge_verdict judge_label llm_verdict llm_label auto_label 判定 判定结果",
    "score": "score judge_score llm_score 得分 分数 评分",
    "confidence": "confidence judge_confidence 置信度",
    "reason": "reason judge_reason reasoning explanation rationale 理由 原因",
    "slice": "domain category topic language lang difficulty question_type split subset tags"
    " 领域 类别 分类 难度 语言 题型",
}
_OWN_NAMES = (
    "pair preferences "
    "statements labels verdicts skips rank half sampled wave sampled_in review project part source blind"
    " rubric_version guidelines_version excluded status version repeat detail usage before_review spans drafted"
    " checked_for"
)
# Tried last, on the columns that nothing else has taken, and so unknown to `kind_of`.
CONVERSATION_NAMES = (
    *("conversation", "conversation_id", "conv_id", "dialogue_id", "dialog_id", "chat_id", "thread_id", "session_id"),
    *("会话id", "对话id", "会话编号", "对话编号"),
)
ASKED_AT_NAMES = (
    *("asked_at", "asked_on", "requested_at", "request_time", "request_timestamp", "request_date", "question_time"),
    *("提问时间", "请求时间"),
)
LOG_TIME_NAMES = ("timestamp", "created_at", "datetime", "time", "date", "时间")  # a request's time only in a plain log


NOT_A_PERSON = re.compile(
    r"gpt|llm|auto|judge|pred|claude|gemini|llama|qwen|mistral|deepseek|(ness|ity|ency|ence|acy)$|(^|_)(ai|overall)($|_)"
)
_PERSON = re.compile(
    r"(humans?|person|people|manual|expert|sme|annotator|rater|labell?er|人工|专家)"
    r"(\d+|_(?!model|system|rule|bot|agent|proxy|like|eval$)[^\W_]+(_\d+)?)?"
)


@lru_cache(maxsize=4096)
def words(header: str) -> str:
    """`Gold Answers`, `goldAnswers` and `gold-answers:` are all `gold_answers`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", header[:200]))
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold()))


def squeezed(header: str) -> str:
    """Without case, spaces or punctuation, for comparing names."""
    return words(header).replace("_", "")


@lru_cache(maxsize=4096)
def names_a_person(judge: str) -> bool:
    """Teams list people among their judges, as `human` or `expert 2`."""
    return bool(_PERSON.fullmatch(words(judge))) and not NOT_A_PERSON.search(words(judge))


def same_name(header: str, names: Iterable[str]) -> str:
    """The one of `names` that the header spells, or ""."""
    return next((name for name in names if squeezed(name) and squeezed(name) == squeezed(header)), "")


# By squeezed name: the kind of field, and the name's precedence within it.
_KNOWN = {squeezed(name): (name, 0) for name in _OWN_NAMES.split()}
for _kind, _names in _NAMES.items():
    for _place, _name in enumerate(_names.split()):
        _KNOWN.setdefault(squeezed(_name), (_kind, _place))


def kind_of(header: str) -> str:
    """The kind of field that the header names, or "". Whether the column is one depends on its neighbours."""
    return _KNOWN.get(squeezed(header), ("", 0))[0]


def precedence(header: str) -> int:
    return _KNOWN.get(squeezed(header), ("", 1000))[1]
