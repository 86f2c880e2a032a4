from django.urls import path

from kappadesk.site import home_pages

pages = [
    path("", home_pages.project_list, name="projects"),
    path("new/", home_pages.new_project, name="project-new"),
    path("health/", home_pages.health, name="health"),
    path("p/<str:slug>/", home_pages.overview, name="project"),
]
