from django.urls import path

from annotate.projects import (
    exclusion_pages,
    exclusions_api,
    projects_api,
    rubric_pages,
    settings_pages,
    team_api,
    team_pages,
)
from annotate.web.operations import PROJECT, route

pages = [
    path("p/<str:slug>/team/", team_pages.team, name="team"),
    path("p/<str:slug>/team/invite/", team_pages.invite, name="team-invite"),
    path("p/<str:slug>/team/change/", team_pages.change_member, name="team-change"),
    path("p/<str:slug>/team/exclude/", exclusion_pages.exclude, name="exclude"),
    path("p/<str:slug>/settings/guidelines/", exclusion_pages.guidelines, name="guidelines"),
    path("p/<str:slug>/settings/", settings_pages.settings, name="project-settings"),
    path("p/<str:slug>/settings/delete/", settings_pages.delete, name="project-delete"),
    path("p/<str:slug>/settings/rubric/", rubric_pages.rubric, name="rubric"),
    path("p/<str:slug>/settings/rubric/download/", rubric_pages.download, name="rubric-download"),
    path("p/<str:slug>/settings/rubric/new/", rubric_pages.edit, name="criterion-new"),
    path("p/<str:slug>/settings/rubric/<int:pk>/", rubric_pages.edit, name="criterion-edit"),
]
api = [
    route("projects/", "api-projects", get=projects_api.list_projects, post=projects_api.create_project),
    route(PROJECT, "api-project", get=projects_api.get_project, delete=projects_api.delete_project),
    route(PROJECT + "settings/", "api-settings", get=projects_api.get_settings, patch=projects_api.change_settings),
    route(PROJECT + "criteria/", "api-criteria", get=projects_api.list_criteria, post=projects_api.save_criteria),
    route(PROJECT + "criteria/<int:criterion_id>/", "api-criterion", patch=projects_api.change_criterion),
    route(PROJECT + "members/", "api-members", get=team_api.list_members),
    route(PROJECT + "members/<str:name>/", "api-member", patch=team_api.change_member, delete=team_api.remove_member),
    route(PROJECT + "members/<str:name>/reset/", "api-member-reset", post=team_api.reset_member),
    route(PROJECT + "invitations/", "api-invitations", post=team_api.invite, delete=team_api.withdraw_invitations),
    route(PROJECT + "team/", "api-team", get=team_api.list_team_figures),
    route(
        PROJECT + "exclusions/",
        "api-exclusions",
        get=exclusions_api.list_exclusions,
        post=exclusions_api.exclude_labels,
    ),
    route(PROJECT + "guidelines/", "api-guidelines", get=exclusions_api.list_guidelines),
]
