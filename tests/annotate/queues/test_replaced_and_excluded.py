from datetime import UTC, datetime

from annotate.models import ConsensusLabel
from annotate.projects.exclusions import exclude, select
from tests.site.data.moving import label, row, store


def test_excluding_a_correction_by_its_date_does_not_revive_the_label_that_it_replaced(project):
    store(project, row(labels=[label("a1", "incorrect")]))
    store(project, row(labels=[label("a1", "perfect", time="2020-01-01T00:00:00Z")]))
    earlier, counting = select(project, before=datetime(2021, 1, 1, tzinfo=UTC)), []
    for restore in (False, True):
        exclude(earlier, restore=restore)
        counting.append(list(ConsensusLabel.objects.values_list("value", flat=True)))
    assert counting == [[], ["perfect"]]
