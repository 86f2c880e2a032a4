from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from annotate.models import Project


@login_not_required
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """200 while the database answers. Its failure becomes a 503, as on any page."""
    Project.objects.exists()
    return HttpResponse("ok\n", content_type="text/plain")
