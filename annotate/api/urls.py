from django.urls import path

from annotate.api import docs, labelling, labels, people, projects
from annotate.api.operations import route

P = "projects/<str:slug>/"

urlpatterns = [
    route(P + "next/", "api-next", post=labelling.next_answer),
    route(P + "labels/", "api-labels", post=labelling.save_label, get=labels.list_labels),
    route(P + "skips/", "api-skips", post=labelling.skip_answer),
    route(P + "progress/", "api-progress", get=labelling.get_progress),
    route(P + "reservations/", "api-reservations", delete=labelling.release_reservations),
    route(P + "flags/", "api-flags", get=labels.list_flags, post=labelling.flag_reference),
    route(P + "flags/<int:flag_id>/", "api-flag", patch=labels.change_flag),
    route(P + "gold/", "api-golds", get=labels.list_gold, post=labels.set_gold),
    route(P + "gold/pick/", "api-gold-pick", post=labels.pick_gold),
    route(P + "gold/<int:gold_id>/", "api-gold", delete=labels.remove_gold),
    route("projects/", "api-projects", get=projects.list_projects, post=projects.create_project),
    route(P, "api-project", get=projects.get_project, delete=projects.delete_project),
    route(P + "settings/", "api-settings", get=projects.get_settings, patch=projects.change_settings),
    route(P + "criteria/", "api-criteria", get=projects.list_criteria, post=projects.save_criteria),
    route(P + "criteria/<int:criterion_id>/", "api-criterion", patch=projects.change_criterion),
    route(P + "members/", "api-members", get=people.list_members),
    route(P + "members/<str:name>/", "api-member", patch=people.change_member, delete=people.remove_member),
    route(P + "members/<str:name>/reset/", "api-member-reset", post=people.reset_member),
    route(P + "invitations/", "api-invitations", post=people.invite, delete=people.withdraw_invitations),
    route(P + "team/", "api-team", get=people.list_team_figures),
    route(P + "audit/", "api-audit", get=people.list_audit),
    route("me/", "api-me", get=people.get_me),
    route("tokens/", "api-tokens", get=people.list_tokens, post=people.create_token),
    route("tokens/<int:token_id>/", "api-token", delete=people.revoke_token),
    route("users/", "api-users", get=people.list_users),
    route("users/<str:name>/", "api-user", patch=people.change_user),
    route("users/<str:name>/reset/", "api-user-reset", post=people.reset_user),
    route("audit/", "api-site-audit", get=people.list_site_audit),
    path("schema/", docs.schema, name="api-schema"),
    path("docs/", docs.page, name="api-docs"),
]
