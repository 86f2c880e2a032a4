from django.urls import path

from judges.views.review import against_judge, answer, answers, between_people, new_queue, references

urlpatterns = [
    path("p/<str:slug>/review/", between_people.one_dispute, name="review"),
    path("p/<str:slug>/review/list/", between_people.dispute_list, name="review-list"),
    path("p/<str:slug>/review/judges/", against_judge.judge_list, name="review-judges"),
    path("p/<str:slug>/review/judges/<int:judge_id>/", against_judge.one_disagreement, name="review-judge"),
    path("p/<str:slug>/review/judges/<int:judge_id>/cause/", against_judge.save_cause, name="review-cause"),
    path("p/<str:slug>/review/judges/<int:judge_id>/queue/", new_queue.from_disagreements, name="review-judge-queue"),
    path("p/<str:slug>/review/references/", references.flags_and_edits, name="review-references"),
    path("p/<str:slug>/review/flags/<int:flag_id>/", references.resolve_flag, name="review-flag"),
    path("p/<str:slug>/answers/", answers.answer_list, name="answers"),
    path("p/<str:slug>/answers/queue/", new_queue.from_search, name="answers-queue"),
    path("p/<str:slug>/answers/<int:answer_id>/", answer.answer_page, name="answer"),
    path("p/<str:slug>/answers/<int:answer_id>/settle/", answer.save_settlement, name="answer-settle"),
    path("p/<str:slug>/answers/<int:answer_id>/gold/", answer.save_gold, name="answer-gold"),
    path("p/<str:slug>/answers/<int:answer_id>/reference/", references.edit_reference, name="answer-reference"),
]
