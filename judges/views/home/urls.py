from django.urls import path

from judges.views.home import health, projects

urlpatterns = [
    path("", projects.project_list, name="projects"),
    path("new/", projects.new_project, name="project-new"),
    path("health/", health.health, name="health"),
    path("p/<str:slug>/", projects.overview, name="project"),
]
