from kappadesk.text.citations import citation_precision, citation_recall

STATEMENTS = {"1": "supported", "2": "supported", "3": "unsupported", "4": "not-worth-verifying", "5": "unsupported"}


def test_recall_leaves_out_statements_not_worth_verifying():
    assert citation_recall(STATEMENTS) == 2 / 4


def test_a_partial_citation_counts_only_where_it_is_needed_and_enough():
    citations = {
        **{"1:1": "full", "1:2": "partial"},  # one: the first is enough alone
        **{"2:1": "partial", "2:2": "partial", "2:3": "none"},  # two: they support it together
        **{"3:1": "partial"},  # none: the statement is unsupported
        **{"4:1": "none"},  # left out
    }
    assert citation_precision(STATEMENTS, citations) == 3 / 6


def test_nothing_to_count_is_not_zero():
    assert citation_recall({"1": "not-worth-verifying"}) is None
    assert citation_recall({"": "n/a"}) is None
    assert citation_precision(STATEMENTS, {}) is None
    assert citation_precision({"": "n/a"}, {"": "n/a"}) is None
