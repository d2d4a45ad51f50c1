"""A segmenter that learns. The languages here are made up, so that what there is to learn is known."""

import json
import pickle
import random
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from commands import file, refusal, run
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import FOLDER
from texts import SPACE, TEXTS

import lingstruct as ls
from lingstruct._ext import scan
from lingstruct.models.segmenting.boundaries import _sequences
from lingstruct.resources.segmenting_rules import read_rules
from lingstruct.text.cuts import scanned

SYLLABLES = [consonant + vowel for consonant in "bkmnprstv" for vowel in "aeiou"]
NOUNS = sorted({first + second + "n" for first, second in zip(SYLLABLES * 3, SYLLABLES[7:] * 2, strict=False)})

pytestmark = pytest.mark.filterwarnings("ignore:text without spaces")


def lines(pattern, count=200):
    choose = random.Random(0).choice
    return [pattern.format(*(choose(NOUNS) for _ in range(4)), name=choose(NOUNS).title() + "z") for _ in range(count)]


def learnt(*patterns, **settings):
    text = "\n".join(line for pattern in patterns for line in lines(pattern))
    return ls.Segmenter(**settings).learn(ls.Segmenter().segment(text, lines=True))


def cut(segmenter, text):
    return " / ".join(" ".join(sentence) for sentence in segmenter.segment(text).sentences())


def treebank(sentences):
    """`|` joins tokens without a space, `_` is a space within one, and `del=de+el` is a multiword token."""
    blocks = []
    for sentence in sentences:
        chunks, rows, count = [chunk.split("|") for chunk in sentence.split()], [], 0
        for token in (token.replace("_", " ") for chunk in chunks for token in chunk):
            form, _, words = token.partition("=")
            if words:
                rows.append(f"{count + 1}-{count + 1 + words.count('+')}\t{form}" + "\t_" * 8)
            for word in words.split("+") if words else [form]:
                count += 1
                rows.append(f"{count}\t{word}\t_\tNOUN" + "\t_" * 6)
        text = " ".join("".join(token.partition("=")[0] for token in chunk) for chunk in chunks).replace("_", " ")
        blocks.append("\n".join([f"# text = {text}", *rows, "", ""]))
    return ls.read(file("gold.conllu", "".join(blocks)))


def test_clitics_are_learnt_and_endings_of_names_are_not():
    segmenter = learnt("Se il-{} d'{} ta' {} {}'r {name}'da.", "Se {} {} {} {}.")
    assert segmenter.describe() == {"proclitics": ["d'", "il-"], "enclitics": ["'r"], "words": ["ta'"]}
    assert (
        cut(segmenter, "Il-zop ‘d’Oslo ta’ zop'r Oslo'da anti-zop’")
        == "Il- zop ‘ d’ Oslo ta’ zop 'r Oslo'da anti-zop ’"
    )


def test_a_clitic_with_one_host_is_learnt_if_it_is_no_word():
    segmenter = learnt("Se l'{} d'{} c'est {} est {}.", "Se n'est {} est s'est l'{} est {} {}.")
    assert segmenter.describe() == {"proclitics": ["c'", "d'", "l'", "n'", "s'"]}


def test_an_apostrophe_that_is_a_letter_is_no_clitic():
    assert not learnt("Se o'z{} g'l{} {} {}.").describe()


def test_line_ends_tell_an_abbreviation_from_a_final_verb():
    segmenter = learnt("Se {} se avu. {name} {} dedi.", "{name} se {} 4. {name} dedi. Se {} dedi.")
    assert segmenter.describe() == {"abbreviations": ["avu."], "starters": ["se"], "ordinals": True}
    assert cut(segmenter, "Avu. Zop 7. Zap dedi. Zip avu. Se zop.") == "Avu. Zop 7. Zap dedi . / Zip avu . / Se zop ."


def test_an_abbreviation_is_learnt_after_a_proclitic():
    segmenter = learnt("Il-{0} se l-Avu. {name} l-{1} il-{2} {0} {1} {2}.")
    assert segmenter.describe() == {"proclitics": ["il-", "l-"], "abbreviations": ["avu."], "starters": ["il-"]}
    assert cut(segmenter, "Se l-Avu. Zop. Il-zap") == "Se l- Avu. Zop . / Il- zap"


def test_rare_words_are_not_listed():
    text = ls.Segmenter().segment("Ask secret'x and secrt. about it'.\n" * 50, lines=True)
    ls.Segmenter().learn(text).save("a.lstr")
    assert ls.load("a.lstr").describe() == {}


def test_the_user_overrules_what_was_learnt():
    rules = read_rules(
        file(
            "rules.tsv",
            "Our rules\nrule\tentries\tnotes\nnot proclitics\td'\tchecked\nAbbreviation: avu. ek\nordinals\tyes\n",
        )
    )
    learnt("Se il-{} d'{} {} {}.", rules=rules, contractions=ls.Contractions({"del": "de el"})).save("a.lstr")
    assert cut(ls.load("a.lstr"), "il-zop d'zop avu. Ek. Zop 4. Zap") == "il- zop d'zop avu. Ek. Zop 4. Zap"
    assert json.loads(run("info", "a.lstr", "--json").stdout)["learnt"] == {"proclitics": ["il-"]}
    assert {"  not proclitics: d'", "  del: de el"} <= set(run("info", "a.lstr").stdout.splitlines())


@pytest.mark.parametrize("line", ["clitics\tl'", "proclitics\tle", "ordinals\tperhaps", "words", "not ordinals\tyes"])
def test_a_wrong_rule_is_named(line):
    with pytest.raises(ls.InputError, match=r"line 2|:2"):
        read_rules(file("rules.tsv", f"words\tta'\n{line}\n"))


def aligned(patterns):
    """Each target word has the numbers of its source words after a colon."""
    source, tags, target, links = [], [], [], []
    function_words = {"of": "ADP", "in": "ADP", "the": "DET", "and": "CCONJ"}
    for line in (line for pattern in patterns for line in lines(pattern)):
        english, other = (side.split() for side in line.split("|"))
        source.append(english)
        tags.append([function_words.get(word, "NOUN") for word in english])
        target.append([word.split(":")[0] for word in other])
        links.append(" ".join(f"{word.split(':')[1]}-{place}" for place, word in enumerate(other)))
    bitext = ls.Bitext(ls.Corpus.from_sentences(source, upos=tags), ls.Corpus.from_sentences(target))
    return ls.Segmenter().learn_contractions(bitext, ls.Links.read(file("links", "\n".join(links) + "\n")))


def test_contractions_are_learnt_from_links():
    segmenter = aligned(["the {0} of the {1} | el:0 {0}:1 del:2 {1}:4", "{0} of the {1} | {0}:0 de:1 la:2 {1}:3"])
    assert segmenter.describe() == {"contractions": {"del": "de el"}}
    assert cut(segmenter, "Del zop DEL zap de la") == "De el zop DE EL zap de la"


def test_a_rare_contraction_is_learnt_from_its_like():
    patterns = ["the {0} of the {1} | o:0 {0}:1 do:2 {1}:4", "the {0} of the {1} | as:0 {0}:1 das:2 {1}:4"]
    patterns += ["{0} in the {1} of {2} in {3} | {0}:0 no:1 {1}:3 de:4 {2}:5 em:6 {3}:7"]
    without_article = "{0} in {1} | {0}:0 nas:1 {1}:2"
    assert aligned([*patterns, without_article]).describe()["contractions"]["nas"] == "em as"


def test_a_language_without_articles_has_no_contractions():
    assert not aligned(["the {0} of the {1} in the {2} | {0}:1 od:2 {1}:4 v:5 {2}:7"]).describe()


def test_training_learns_tokens_sentences_and_unseen_multiword_tokens():
    patterns = ["Se {}|-|{} 12_500 {}|;", "Se {0}lo={0}+lo can|not {1} {2}|.", "Se {} del=de+el {} solo avu. {name}|."]
    sentences = [line for group in zip(*(lines(pattern, 40) for pattern in patterns), strict=True) for line in group]
    ls.Segmenter().fit(treebank(sentences)).save("a.lstr", quantize=True)
    text = "Se zop-zap 34 000 zip; Se zapanlo cannot zop. Se zop del zip solo avu. Zap."
    expected = "Se zop - zap 34 000 zip ; / Se zapan lo can not zop . / Se zop de el zip solo avu. Zap ."
    assert cut(ls.load("a.lstr"), text) == expected == cut(pickle.loads(pickle.dumps(ls.load("a.lstr"))), text)
    assert "\t34 000\t" in (output := run("annotate", "a.lstr", file("a.txt", text)).stdout) and "\tzapanlo\t" in output


def test_prefixes_and_endings_of_one_unseen_token():
    patterns = ["Se wa{0}=wa+{0} {1}hu={1}+hu bi{2}hu=bi+{2}+hu {3}|.", "Se bi{0}=bi+{0} wabi{1}=wa+bi+{1} {2} {3}|."]
    choose = random.Random(0).choice
    sentences = [it.format(*(choose(NOUNS)[:3] + choose(NOUNS) for _ in range(4))) for it in patterns * 60]
    ls.Segmenter().fit(treebank(sentences)).save("a.lstr")
    assert (
        cut(ls.load("a.lstr"), "Se wabizopanhu zipanhu Wazapan zupan.") == "Se wa bi zopan hu zipan hu Wa zapan zupan ."
    )


def test_a_contraction_is_divided_only_where_the_context_says_so():
    """The scan learns what characters are as it meets them, so one model is from a process that has met none."""
    gold = treebank(lines("Se {} pa des=de+les {}|.", 30) + lines("Se {} vu des {}|.", 30))
    train = "import lingstruct as ls; ls.Segmenter().fit(ls.read('gold.conllu')).save('fresh.lstr')"
    subprocess.run([sys.executable, "-c", train], check=True)
    text = "Se zop pa des zap vu des zip."
    assert (
        cut(ls.load("fresh.lstr"), text) == cut(ls.Segmenter().fit(gold), text) == "Se zop pa de les zap vu des zip ."
    )


def test_a_script_without_spaces():
    choose, words = random.Random(0).choice, [chr(0x4E00 + n) + chr(0x5E00 + n) for n in range(30)]
    gold = [[choose(words) for _ in range(6)] + ["。"] for _ in range(120)]
    segmenter = ls.Segmenter().fit(treebank(map("|".join, gold[:100])))
    assert segmenter.segment("".join(map("".join, gold[100:]))).sentences() == gold[100:]


def test_one_corrected_sentence_helps_and_spoils_nothing():
    segmenter = ls.Segmenter().fit(treebank(["Il-|kelb ta' Sur. Borg qiegħed f'|darna|."]))
    assert (
        cut(segmenter, "Il-qattus ta' Sur. Vella mar. Huwa f'Malta.")
        == "Il- qattus ta' Sur. Vella mar . / Huwa f' Malta ."
    )


@pytest.mark.parametrize(("n_whole", "expected"), [(1, "de el zop"), (2, "del zop")])
def test_two_corrections_outvote_a_learnt_contraction(n_whole, expected):
    segmenter = aligned(["the {0} of the {1} | el:0 {0}:1 del:2 {1}:4", "{0} of the {1} | {0}:0 de:1 la:2 {1}:3"])
    assert cut(segmenter.fit(treebank(lines("Se del {}|.", n_whole))), "del zop") == expected


def test_the_user_overrules_what_was_trained():
    own = {"rules": {"abbreviations": ["zop"]}, "contractions": ls.Contractions({"del": "del", "*que": "* que"})}
    segmenter = ls.Segmenter(**own).fit(treebank(lines("Se del=de+el al=a+el {}|-|{} zop|.", 30)))
    assert cut(segmenter, "Se del al a-b zop. Virumque.") == "Se del a el a - b zop. Virum que ."


@pytest.fixture(scope="module")
def restless(tmp_path_factory):
    """A model that changes its mind at every kind of place."""
    choose = random.Random(0).choice
    pieces = ["a", "b", "Z", "1", ".", "'", "-", "中", "é", '"', "a_b", "ab=a+b", "😀"]
    sentences = ["".join(choose(pieces) + choose(" |") for _ in range(5)) + "a" for _ in range(200)]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("restless"))
        return ls.Segmenter(language="en").fit(treebank(sentences))


@given(TEXTS | st.text("ab.'中1", min_size=70, max_size=200))
def test_places_get_the_labels_of_the_chain_that_was_trained(restless, text):
    boundaries, cuts = restless.boundaries_, scanned(text.encode(), restless._trained_rules)
    tokens, classifier = (cuts.text, cuts.starts, cuts.ends), boundaries.classifier
    places = scan.find_places(*tokens, cuts.marks, boundaries._doubtful)
    known = boundaries._lexicon and scan.known_words(cuts.text, boundaries._lexicon)
    keys = scan.place_features(*tokens, places, known)
    weights = np.vstack([classifier.weights["emissions"], np.zeros(3)])
    scores = weights[classifier.index.find(keys.ravel()).reshape(keys.shape)].sum(1) + 3 * np.eye(3)[places["label"]]
    chain = ls.Chain(scores, classifier.weights["transitions"], lengths=np.diff(_sequences(places)))
    changes = dict(
        zip(*classifier.kernel.corrections(*tokens, cuts.marks, boundaries._doubtful, known, False), strict=True)
    )
    labels = np.array(list(map(changes.get, places["byte"].tolist(), places["label"].tolist())), int)
    assert chain.score(labels) == pytest.approx(chain.score(chain.argmax()), abs=1e-3)


@given(TEXTS, st.booleans())
@settings(max_examples=300)
def test_a_trained_segmenter_loses_nothing(restless, text, by_lines):
    corpus = restless.segment(text, lines=by_lines)
    places = corpus.source.words + np.repeat(corpus.source.sentences.starts, corpus.lengths)[:, None]
    bounds = [0, *np.unique(places, axis=0).ravel().tolist(), None]
    pieces = [text.encode()[start:end].decode() for start, end in pairwise(bounds)]
    assert "".join(pieces) == text and all(map(SPACE.fullmatch, pieces[::2]))
    assert all(token and token == token.strip() and "\n" not in token for token in pieces[1::2])


@given(TEXTS, TEXTS)
def test_a_trained_segmenter_cuts_paragraphs_independently(restless, first, second):
    apart = restless.segment(first).sentences() + restless.segment(second).sentences()
    assert restless.segment(f"{first}\n\n{second}").sentences() == apart


def test_a_pipeline_cuts_raw_text_itself_but_not_for_another_language():
    gold = treebank(lines("Se il-|{} {}|;", 30))
    ls.Pipeline(segmenter=ls.Segmenter(language="mt"), tagger=ls.Tagger(epochs=1)).fit(gold).save("a.lstr")
    model, path = ls.load("a.lstr"), file("a.txt", "Se il-zop zap; Se l'ami.\n")
    assert model.annotate(ls.read(path)).sentences() == [["Se", "il-", "zop", "zap", ";"], ["Se", "l'ami", "."]]
    assert model.annotate(ls.read(path, format="lines")).sentences() == [
        ["Se", "il-", "zop", "zap", ";", "Se", "l'ami", "."]
    ]
    assert model.annotate(ls.read(path, language="fra")).sentences() == [
        ["Se", "il-zop", "zap", ";", "Se", "l'", "ami", "."]
    ]
    assert model.annotate(ls.read(path, tokenized=True)).forms.tolist() == ["Se", "il-zop", "zap;", "Se", "l'ami."]
    side = ls.Bitext.from_sentences(["x"], ["il-zop"]).target
    assert model.annotate(side).sentences() == [["il-zop"]]


def test_the_command_needs_to_know_the_spacing():
    treebank(lines("Se il-|{}|.", 5))
    run("train", "segmenter", "gold.conllu", "-o", "a.lstr")
    assert cut(ls.load("a.lstr"), "Se il-zop.") == "Se il- zop ."
    file("bare.conllu", "1\ta" + "\t_" * 8 + "\n")
    assert "SpaceAfter" in refusal("train", "segmenter", "bare.conllu", "-o", "b.lstr")
    with pytest.warns(ls.InputWarning, match="only multiword"):
        ls.Segmenter().fit(ls.read("bare.conllu"))


def test_notes_beside_contractions_are_no_words():
    table = ls.Contractions.read(file("table.tsv", "del\tde el\tchecked\nAl\tAl\ta name\nal\ta\tel\n"))
    assert table.entries == {"del": ["de", "el"], "Al": ["Al"], "al": ["a", "el"]}


def test_loose_apostrophes_in_a_bitext_are_rejoined():
    target = [f"l ' {noun} zu ' {noun} zu zu" for noun in NOUNS[:5]]
    bitext = ls.Bitext.from_sentences(["It ' s Tom 's , don' t"] * 5, target)
    assert bitext.source.sentences()[0] == ["It", "'s", "Tom", "'s", ",", "do", "n't"]
    assert bitext.target.sentences()[0][:4] == ["l'", NOUNS[0], "zu", "'"]


def test_a_pipeline_of_format_1_cuts_as_it_was_trained():
    ls.load(FOLDER / "1" / "pipeline.lstr").save("again.lstr")
    found = ls.load("again.lstr").annotate(ls.Corpus.from_text("Mr. Ab doesn't see l'ami."))
    assert found.sentences() == [["Mr.", "A", "b", "does", "n't", "see", "l'", "ami", "."]]


def test_align_and_cluster_cut_as_a_model_does():
    learnt("Se il-{} {} {}.", contractions=ls.Contractions({"del": "de el"})).save("a.lstr")
    sides = file("en.txt", "Of the dog\n" * 3), file("xx.txt", "del il-zop\n" * 3)
    run("align", *sides, "--segmenter", "a.lstr", "--words", "words.tsv")
    assert Path("words.tsv").read_text() == "Of the dog\tde el il- zop\n" * 3
    found = run("cluster", sides[1], "--segmenter", "a.lstr", "--classes", "2").stdout
    assert {line.split("\t")[0] for line in found.splitlines() if "\t" in line} == {"de", "el", "il-", "zop"}
    assert "no segmenter" in refusal("cluster", sides[1], "--segmenter", "universal")


def test_reviews_are_cut_by_a_segmenter():
    segmenter, text = ls.Segmenter(rules={"proclitics": ["il-"], "abbreviations": ["sur."]}), "Il-zop Sur. Zap. Se."
    path = file("a.csv", f"rating,review\n3,{text}\n")
    for reviews in ls.read_reviews(path, segmenter=segmenter), ls.Reviews.from_texts([text], segmenter=segmenter):
        assert (reviews.sentences, reviews.words.tolist()[:2]) == (["Il-zop Sur. Zap.", "Se."], ["Il-", "zop"])
