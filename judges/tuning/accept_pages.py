"""Auto-accept: the share of verdicts that can stand, the trade-off as a curve, and the queue for the rest."""

import math
from typing import TYPE_CHECKING, Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotate.queues.planning import MAX_TARGETED_LABELS
from annotate.web.access import signed_in_user
from annotate.web.forms import ID, cleaned, errors_on
from annotate.web.operations import download
from judges.models import AcceptanceRecord
from judges.tuning.acceptance_records import record_file
from judges.tuning.frame import chosen_version, go_to, page
from judges.versions.halves import is_being_tuned

if TYPE_CHECKING:
    from judges.tuning.accepting import Acceptance

LEFT, TOP, WIDTH, HEIGHT = 46, 12, 380, 210  # of the plot, in the units of its view box


class LimitForm(forms.Form):
    percent = forms.FloatField(label=gettext_lazy("Tolerated error rate, in percent"), min_value=0.1, max_value=50)


def auto_accept(request: HttpRequest, slug: str, judge_id: int) -> HttpResponseBase:
    from judges.tuning import accepting

    version = chosen_version(request, slug, judge_id, draft=False)
    records = AcceptanceRecord.objects.filter(version__judge=version.judge).select_related("version")
    if asked := cleaned(request.GET, record=ID)["record"]:
        record = get_object_or_404(records, pk=asked)
        return download(record_file(record), f"accepted-{record.time:%Y-%m-%d}.jsonl", "application/x-ndjson")
    form = LimitForm(request.GET if "percent" in request.GET else None, initial={"percent": 10})
    context: dict[str, Any] = {"form": form, "counts_a_look": is_being_tuned(version.judge)}
    context["obstacle"] = accepting.why_not(version.judge.criterion)
    context["records"] = records.defer("answer_hashes").order_by("-time")
    if form.is_valid():
        with errors_on(form):
            found = accepting.assess(version, form.cleaned_data["percent"] / 100)
            if request.method == "POST":
                queue = accepting.queue_the_rest(found, signed_in_user(request))
                if queue is None:
                    return go_to("auto-accept", version)
                messages.success(request, _("Answers sent to people: %(n)s.") % {"n": f"{queue.wanted:,}"})
                return redirect("queues", slug)
            context |= {"found": found, "sentences": accepting.sentences(found), "chart": _chart(found)}
            context["to_send"] = min(len(found.rest), MAX_TARGETED_LABELS)
    return page(request, "accept", version, **context)


def _chart(found: "Acceptance") -> dict[str, Any] | None:
    points = [point for point in found.calibration.curve if point.error_rate.value is not None]
    if not points:
        return None
    highest = max(found.error_limit * 1.25, points[-1].error_bound, *(point.error_rate.value or 0 for point in points))
    step = next(each for each in (0.005, 0.01, 0.02, 0.05, 0.1, 0.25) if highest <= 5 * each)
    steps = min(math.ceil(highest / step) + 1, round(1 / step))

    def across(share: float) -> str:
        return f"{LEFT + WIDTH * share:.1f}"

    def up(rate: float) -> str:
        return f"{TOP + HEIGHT * (1 - rate / (steps * step)):.1f}"

    chosen = found.calibration.chosen
    return {
        "observed": " ".join(f"{across(each.share)},{up(each.error_rate.value or 0)}" for each in points),
        "bound": " ".join(f"{across(p.share)},{up(p.error_bound)}" for p in points if p.error_bound <= steps * step),
        "limit": up(found.error_limit),
        "chosen": {"x": across(chosen.share), "y": up(chosen.error_bound)} if chosen else None,
        "across": [(across(each / 4), f"{each / 4:.0%}") for each in range(5)],
        "up": [(up(each * step), f"{round(100 * each * step, 1):g}%") for each in range(steps + 1)],
    }
