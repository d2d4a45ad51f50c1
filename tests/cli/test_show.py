import json
from html.parser import HTMLParser

from commands import conllu, file, run, text_of

import lingstruct as ls

MARKUP = "<script>alert(1)</script>&amp;"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements |= {tag, *dict(attributes)}

    def handle_data(self, data):
        self.text.append(data.strip())


def test_words_tags_and_relations_stay_text():
    rows = f'1 {MARKUP} <b> 2 <i> NE=B-"><u>\n2 \x1b[31mred VERB 0 root'
    run("show", file("a.conllu", conllu(rows)), "-o", "page.html")
    page = Page(text_of("page.html"))
    assert {MARKUP, "<b>", "<i>"} <= set(page.text)
    assert not page.elements & {"script", "b", "i", "u", "src", "href"}
    assert "\x1b[31m" not in repr(ls.show(ls.read("a.conllu")))


def test_reviews_stay_text():
    review = {"sentences": [MARKUP, "Bad."], "labels": ["POS", "NEG"], "stars": 4}
    run("show", file("a.jsonl", json.dumps(review)), "-o", "page.html")
    page = Page(text_of("page.html"))
    assert MARKUP in page.text
    assert "script" not in page.elements


def test_a_model_shows_its_annotation_and_confidence():
    shown = run("show", file("a.txt", "Anna lives in Paris."), "--model", "en").stdout
    assert all(part in shown for part in ("Paris", "PROPN", "nsubj", "LOC", "%"))
    assert "figure" in Page(ls.show("Anna lives.", ls.load("en"))._repr_html_()).elements


def test_the_report_has_totals_and_the_complaints_in_good_reviews():
    reviews = [
        {"sentences": ["Lovely.", "The lid leaks.", "It is red."], "labels": ["POS", "NEG", "NEU"], "stars": 5},
        {"sentences": ["Fine."], "labels": ["POS"], "stars": 4},
        {"sentences": ["Junk."], "labels": ["NEG"], "stars": 1},
    ]
    path = file("a.jsonl", "\n".join(map(json.dumps, reviews)))
    totals, complaints, *_ = run("show", path).stdout.split("\n\n")
    assert totals.splitlines()[3].split() == "Good 2 4 2 (50%) 1 (25%) 1 (25%) 1 (50%)".split()  # noqa: SIM905
    assert complaints.split() == "Complaints in good reviews NEG The lid leaks. (Review 1, rated 5)".split()  # noqa: SIM905
    run("show", path, "-o", "page.html")
    assert {"Totals", "2 (40%)", "Complaints in good reviews"} <= set(Page(text_of("page.html")).text)


def test_pictures_have_the_id_the_text_and_a_legend_of_what_they_show():
    rows = f"# sent_id = <b>7\n# text = Dogs {MARKUP}\n1 Dogs NOUN 2 nsubj:outer\n2 bark VERB 0 root"
    path = file("a.conllu", conllu(rows))
    assert f"# <b>7: Dogs {MARKUP}\n" in run("show", path).stdout
    run("show", path, "-o", "page.html")
    page = Page(text_of("page.html"))
    assert {"<b>7", f"Dogs {MARKUP}", "Legend", "subject", "noun"} <= set(page.text)
    assert not {"object", "adverb"} & set(page.text)
    assert not page.elements & {"b", "script"}
