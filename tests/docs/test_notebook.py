import json

import pytest

from tests.installation import CHECKOUT


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_notebook_runs_and_what_it_says_is_so():
    names = {}
    for cell in json.loads((CHECKOUT / "docs/calibrate.ipynb").read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert "Calibration report: sums" in names["report"]._repr_html_()
    assert list(names["systems"].index) == ["v1", "v2"]
    for system in names["systems"].itertuples():
        assert system.corrected_low <= system.truth <= system.corrected_high
        assert abs(system.corrected - system.truth) < system.uncorrected_contains - system.truth
