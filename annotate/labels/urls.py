from django.urls import path

from annotate.labels import (
    gold_pages,
    labelling_api,
    labels_api,
    preference_pages,
    preferences_api,
    screen_pages,
    tag_box,
)
from annotate.web.operations import PROJECT, route

pages = [
    path("p/<str:slug>/label/", screen_pages.label, name="label"),
    path("p/<str:slug>/label/progress/", screen_pages.progress, name="label-progress"),
    path("p/<str:slug>/label/earlier/", screen_pages.earlier, name="label-earlier"),
    path("p/<str:slug>/label/save/", screen_pages.save_and_next, name="label-save"),
    path("p/<str:slug>/label/renew/", screen_pages.renew, name="label-renew"),
    path("p/<str:slug>/label/leave/", screen_pages.leave, name="label-leave"),
    path("p/<str:slug>/label/side-by-side/", preference_pages.screen, name="label-pairs"),
    path("p/<str:slug>/label/side-by-side/save/", preference_pages.save_and_next, name="label-pairs-save"),
    path("p/<str:slug>/label/side-by-side/leave/", preference_pages.leave, name="label-pairs-leave"),
    path("p/<str:slug>/label/tags/", tag_box.tag_names, name="tag-names"),
    path("p/<str:slug>/settings/gold/", gold_pages.gold, name="gold"),
]
api = [
    route(PROJECT + "next/", "api-next", post=labelling_api.next_answer),
    route(PROJECT + "labels/", "api-labels", post=labelling_api.save_label, get=labels_api.list_labels),
    route(PROJECT + "skips/", "api-skips", post=labelling_api.skip_answer),
    route(PROJECT + "progress/", "api-progress", get=labelling_api.get_progress),
    route(PROJECT + "reservations/", "api-reservations", delete=labelling_api.release_reservations),
    route(PROJECT + "flags/", "api-flags", get=labels_api.list_flags, post=labelling_api.flag_reference),
    route(PROJECT + "flags/<int:flag_id>/", "api-flag", patch=labels_api.change_flag),
    route(
        PROJECT + "pairs/queues/",
        "api-pair-queues",
        get=preferences_api.list_pair_queues,
        post=preferences_api.set_pair_queue,
    ),
    route(PROJECT + "pairs/next/", "api-pair-next", post=preferences_api.next_pair),
    route(
        PROJECT + "preferences/",
        "api-preferences",
        get=preferences_api.list_preferences,
        post=preferences_api.save_preference,
    ),
    route(PROJECT + "gold/", "api-golds", get=labels_api.list_gold, post=labels_api.set_gold),
    route(PROJECT + "gold/pick/", "api-gold-pick", post=labels_api.pick_gold),
    route(PROJECT + "gold/<int:gold_id>/", "api-gold", delete=labels_api.remove_gold),
]
