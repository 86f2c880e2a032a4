from django.urls import path

from annotate.web.operations import PROJECT, route
from judges.review import (
    answer_pages,
    answers_api,
    disagreement_pages,
    dispute_pages,
    new_queue_pages,
    pair_pages,
    pairs_api,
    reference_pages,
    review_api,
    search_pages,
    tag_pages,
    tags_api,
)

JUDGE = PROJECT + "judges/<int:judge_id>/"
JUDGE_PAGE = "p/<str:slug>/review/judges/<int:judge_id>/"

pages = [
    path("p/<str:slug>/review/side-by-side/", pair_pages.review_pairs, name="review-pairs"),
    path("p/<str:slug>/review/", dispute_pages.one_dispute, name="review"),
    path("p/<str:slug>/review/list/", dispute_pages.dispute_list, name="review-list"),
    path("p/<str:slug>/review/judges/", disagreement_pages.judge_list, name="review-judges"),
    path(JUDGE_PAGE, disagreement_pages.one_disagreement, name="review-judge"),
    path(JUDGE_PAGE + "cause/", disagreement_pages.save_cause, name="review-cause"),
    path(JUDGE_PAGE + "queue/", new_queue_pages.from_disagreements, name="review-judge-queue"),
    path("p/<str:slug>/review/references/", reference_pages.flags_and_edits, name="review-references"),
    path("p/<str:slug>/review/flags/<int:flag_id>/", reference_pages.resolve_flag, name="review-flag"),
    path("p/<str:slug>/review/tags/", tag_pages.tag_list, name="tags"),
    path("p/<str:slug>/review/tags/<int:tag_id>/", tag_pages.one_tag, name="tag"),
    path("p/<str:slug>/review/tags/propose/", tag_pages.propose, name="tags-propose"),
    path("p/<str:slug>/review/tags/again/", tag_pages.recheck, name="recheck"),
    path("p/<str:slug>/answers/<int:answer_id>/tags/", tag_pages.save_picked, name="answer-tags"),
    path("p/<str:slug>/answers/<int:answer_id>/again/", tag_pages.save_recheck, name="answer-recheck"),
    path("p/<str:slug>/answers/", search_pages.answer_list, name="answers"),
    path("p/<str:slug>/answers/queue/", new_queue_pages.from_search, name="answers-queue"),
    path("p/<str:slug>/answers/<int:answer_id>/", answer_pages.answer_page, name="answer"),
    path("p/<str:slug>/answers/<int:answer_id>/settle/", answer_pages.save_settlement, name="answer-settle"),
    path("p/<str:slug>/answers/<int:answer_id>/gold/", answer_pages.save_gold, name="answer-gold"),
    path("p/<str:slug>/answers/<int:answer_id>/reference/", reference_pages.edit_reference, name="answer-reference"),
]
api = [
    route(
        PROJECT + "pairs/disputes/", "api-pair-disputes", get=pairs_api.list_pair_disputes, post=pairs_api.settle_pair
    ),
    route(PROJECT + "systems/", "api-systems", get=answers_api.list_systems),
    route(PROJECT + "answers/", "api-answers", get=answers_api.list_answers),
    route(PROJECT + "answers/<int:answer_id>/", "api-answer", get=answers_api.get_answer),
    route(PROJECT + "answers/<int:answer_id>/references/", "api-references", put=review_api.correct_references),
    route(PROJECT + "answers/<int:answer_id>/tags/", "api-answer-tags", put=tags_api.tag_answer),
    route(PROJECT + "tags/", "api-tags", get=tags_api.list_tags, post=tags_api.add_tag),
    route(PROJECT + "tags/<int:tag_id>/", "api-tag", patch=tags_api.change_tag, delete=tags_api.delete_tag),
    route(PROJECT + "tags/unchecked/", "api-tags-unchecked", get=tags_api.next_unchecked),
    route(PROJECT + "tags/propose/", "api-tags-propose", post=tags_api.propose_tags),
    route(PROJECT + "queues/", "api-queues", get=answers_api.list_queues, post=answers_api.create_queue),
    route(PROJECT + "queues/compare/", "api-compare", post=answers_api.create_comparison),
    route(PROJECT + "queues/<int:queue_id>/", "api-queue", patch=answers_api.change_queue),
    route(PROJECT + "disputes/", "api-disputes", get=review_api.list_disputes),
    route(PROJECT + "settlements/", "api-settlements", post=review_api.settle),
    route(JUDGE + "verdicts/", "api-verdicts", get=review_api.list_verdicts),
    route(JUDGE + "disagreements/", "api-disagreements", get=review_api.list_disagreements),
    route(JUDGE + "causes/", "api-causes", get=review_api.list_causes, post=review_api.mark_cause),
]
