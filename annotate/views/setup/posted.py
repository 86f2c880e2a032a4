from django.http import HttpRequest


def posted_id(request: HttpRequest, name: str) -> int:
    """0, which is no row's id, for anything but a number."""
    text = request.POST.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 19 else 0
