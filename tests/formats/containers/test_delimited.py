import codecs
import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.formats.files import pairs, problems_of, refusal, rows_of, warnings_of, write

CLEAN = [("Who wrote Emma?", "Austen, Jane"), ("Sum?", "2; no, 3")]


@pytest.mark.parametrize(
    "text",
    [
        'question,answer\nWho wrote Emma?,"Austen, Jane"\nSum?,"2; no, 3"\n',
        'question;answer\r\nWho wrote Emma?;Austen, Jane\r\nSum?;"2; no, 3"\r\n',
        "question\tanswer\rWho wrote Emma?\tAusten, Jane\rSum?\t2; no, 3",
        "question|answer\nWho wrote Emma?|Austen, Jane\nSum?|2; no, 3\n",
        'sep=;\nquestion;answer\nWho wrote Emma?;Austen, Jane\nSum?;"2; no, 3"\n',
        'Results, March,\nSystem,v1\n\n QUESTION ,Answer\n\nWho wrote Emma?,"Austen, Jane"\n,\nSum?,"2; no, 3"\n\n',
        'question, answer\nWho wrote Emma?, "Austen, Jane"\nSum?, "2; no, 3"\n',
        'question,answer,\nWho wrote Emma?,"Austen, Jane"\nSum?,"2; no, 3",,\n',
        '\ufeffquestion,answer\nWho wrote Emma?,"Austen, Jane"\n\ufeffquestion,answer\nSum?,"2; no, 3"\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert pairs(rows_of(write(tmp_path, text, "answers.txt"))) == CLEAN


@pytest.mark.parametrize(
    ("encoding", "question", "answer"),
    [
        *(
            (name, "Où est 東京?", "“Là”")
            for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
        ),
        ("cp1252", "Where is the café?", "It’s in Zürich – about €5"),
        ("cp1252", "Qual é a INFORMAÇÃO?", "São Paulo"),
        ("cp1252", "Who?", "Beyoncé"),
        ("gb18030", "日本的首都是哪里？", "东京。"),
        ("gb18030", "Yes?", "是"),
        ("gb18030", "GPT是什么？", "一种语言模型，不是喆"),
    ],
)
def test_common_encodings_are_read_correctly(tmp_path, encoding, question, answer):
    path = write(tmp_path, f"question,answer\n{question},{answer}\n".encode(encoding))
    assert pairs(rows_of(path)) == [(question, answer)]


@pytest.mark.parametrize(
    ("encoding", "answer"),
    [
        ("cp1251", "Москва столица России"),
        ("koi8-r", "Москва столица России"),
        ("cp932", "日本の首都は東京です"),
        ("euc-jp", "日本の首都はとうきょうです"),
        ("cp949", "대한민국의 수도는 서울입니다"),
        ("big5", "臺灣的首都是臺北"),
        ("cp1250", "Antonín Dvořák"),
        ("cp1250", "Łódź i Wrocław"),
        ("cp1253", "Η Αθήνα είναι πρωτεύουσα"),
    ],
)
def test_a_legacy_encoding_is_detected_and_quoted(tmp_path, encoding, answer):
    path = write(tmp_path, f"question,answer\nWhere?,{answer}\n".encode(encoding))
    assert rows_of(path)[0].answer == rows_of(path, encoding=encoding)[0].answer == answer
    assert f"as in “{answer}”; --encoding changes that" in warnings_of(path)


@pytest.mark.parametrize("encoding", ["mac-roman", "cp850"])
def test_the_option_overrules_a_wrong_guess(tmp_path, encoding):
    path = write(tmp_path, "question,answer\nWhere?,The café in Köln\n".encode(encoding))
    assert "--encoding" in warnings_of(path)
    assert rows_of(path, encoding=encoding)[0].answer == "The café in Köln"
    assert warnings_of(path, encoding=encoding) == ""


def test_an_accent_far_down_the_file_decides_the_encoding(tmp_path):
    text = "question,answer\n" + f"Q,{'a' * 100_000}\n" * 12 + "Where?,café\n"
    assert rows_of(write(tmp_path, text.encode("cp1252")))[-1].answer == "café"


def test_a_wrong_encoding_is_refused_with_its_line(tmp_path):
    path = write(tmp_path, "question,answer\nQ,A\nWhere?,café\n".encode("cp1252"))
    assert refusal(path, encoding="utf-8").startswith("answers.csv, line 3: the text is not utf-8")
    assert "“rot13” is not known" in refusal(path, encoding="rot13")


def test_a_byte_order_mark_outranks_the_option(tmp_path):
    path = write(tmp_path, codecs.BOM_UTF8 + "question,answer\nQ,café\n".encode())
    assert rows_of(path, encoding="cp1252")[0].answer == "café"


@pytest.mark.parametrize(
    "answers",
    [
        ['"Hamlet" is a play', '"Yes"'],
        ['"Unclosed', "plain", 'closed"'],
        ['He is 6" tall', '"a, b"'],
        ['"Hamlet"', "plain"],
    ],
)
def test_quotes_in_a_tsv_that_never_quotes_are_text(tmp_path, answers):
    text = "question\tanswer\n" + "".join(f"Q\t{answer}\n" for answer in answers)
    assert [row.answer for row in rows_of(write(tmp_path, text))] == answers


@pytest.mark.parametrize("answers", [['"Hamlet"', "plain"], ["two\nlines", "plain"], ["a\ttab"]])
def test_quotes_in_a_tsv_that_quotes_are_removed(tmp_path, answers):
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows([("question", "answer"), *(("Q", answer) for answer in answers)])
    assert [row.answer for row in rows_of(write(tmp_path, text.getvalue()))] == answers


@pytest.mark.parametrize(
    "answer",
    [
        "0",
        "42",
        "007",
        "3.10",
        "None",
        "NA",
        "nan",
        "",
        "=1+1",
        "'=1",
        "<script>",
        "{{ x }}",
        "![](http://a)",
        "[1, 2]",
    ],
)
def test_an_answer_is_kept_as_typed(tmp_path, answer):
    assert rows_of(write(tmp_path, f'question,answer\nQ,"{answer}"\n'))[0].answer == answer


def test_an_exports_guard_against_formulas_is_removed(tmp_path):
    path = write(tmp_path, "question,answer,rank,half\nQ,'=1+1,5,open\nR,''=1,6,sealed\nS,'tis,7,open\n")
    assert [(row.answer, row.rank) for row in rows_of(path)] == [("=1+1", 5), ("'=1", 6), ("'tis", 7)]


def test_a_long_cell_is_read_whole(tmp_path):
    assert len(rows_of(write(tmp_path, f"question,answer\nQ,{'x' * 200_000}\n"))[0].answer) == 200_000


def test_a_nul_is_replaced_with_a_warning(tmp_path):
    path = write(tmp_path, "question,answer\nQ,a\0b\n")
    assert rows_of(path)[0].answer == "a\ufffdb"
    assert warnings_of(path).startswith("answers.csv, line 2: a NUL character")


def test_a_bad_row_is_named_by_its_line_and_reading_goes_on(tmp_path):
    path = write(tmp_path, 'question,answer\nQ,"two\nlines"\nQ,one, two\nstray\n,A\nQ,"a"b\nLast,A\n')
    assert [problem.split(";")[0] for problem in problems_of(path)] == [
        "answers.csv, line 4: the row has 3 cells and the header has 2",
        "answers.csv, line 5: the row has 1 cell and the header has 2",
        "answers.csv, line 6: the question is empty",
        "answers.csv, line 7: a quoted cell is not properly closed",
    ]


def test_a_quote_that_swallows_other_rows_stops_the_import(tmp_path):
    path = write(tmp_path, 'question,answer\nQ,"open\nR,B\nS,C\n')
    assert refusal(path).startswith("answers.csv, line 2: a quote opens here")


def test_two_columns_of_one_name_are_refused(tmp_path):
    assert "two columns are called “answer”" in refusal(write(tmp_path, "question,answer,answer\nQ,A,B\n"))


def test_the_user_can_name_the_delimiter_and_the_header_row(tmp_path):
    path = write(tmp_path, "question,answer\nFrage~Antwort\nWer?~Ich\n")
    rows = rows_of(path, delimiter="~", header_row=2, columns=["question=Frage", "answer=antwort"])
    assert pairs(rows) == [("Wer?", "Ich")]


TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\ufeff"), max_size=30)


@settings(max_examples=80, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.tuples(TEXT.filter(str.strip), TEXT | st.text('",;\t\n\r a')), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_a_csv_writer(tmp_path, written, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("question", "answer"), *written])
    assert pairs(rows_of(write(tmp_path, text.getvalue()))) == written
