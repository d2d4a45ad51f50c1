import numpy as np
import pytest
import toy
from commands import file, refusal, run

import lingstruct as ls
from lingstruct.encoder.familiarity import Familiarity
from lingstruct.evaluate import score

TEST = toy.treebank(30, seed=1)


def words_of(corpus):
    return ls.Corpus.from_forms(corpus.forms, corpus.offsets)


def backwards(corpus):
    """The toy language with each word spelt backwards."""
    return corpus.replace(forms=corpus.forms.map(lambda form: form[::-1]))


def scores_of(model):
    found = score(backwards(TEST), model.annotate(words_of(backwards(TEST))))
    return [found[metric].f1 for metric in ("upos", "las")]


def pipeline_of(treebank):
    tagger, parser = ls.Tagger().fit(treebank), ls.GraphParser().fit(treebank)
    return ls.Pipeline(tagger=tagger, parser=parser)


@pytest.fixture(scope="module")
def teacher():
    return pipeline_of(backwards(toy.treebank(100, seed=2)))


@pytest.fixture(scope="module")
def translated():
    """The keywords of `bootstrap` for a bitext of the toy language and its backward form."""
    text = words_of(toy.treebank(150))
    return {"bitext": ls.Bitext(text, backwards(text)), "source": pipeline_of(toy.treebank(100, seed=3))}


def test_text_and_a_teacher_are_enough(teacher):
    treebank = backwards(toy.treebank(50))
    feats = ["Number=Sing" if tag == "NOUN" else "_" for tag in treebank.upos.strings().tolist()]
    treebank = treebank.replace(feats=feats, lemmas=[form + "a" for form in treebank.forms.tolist()])
    more = {"morphology": ls.Morphologizer().fit(treebank), "lemmatizer": ls.Lemmatizer().fit(treebank)}
    ls.Pipeline(**teacher, **more).save("related.lstr")
    file("text.txt", "\n\n".join(map(" ".join, backwards(toy.treebank(150)).sentences())))
    said = run("bootstrap", "--text", "text.txt", "--teacher", "related.lstr", "-o", "student.lstr").stderr
    assert "Weight of the teacher related.lstr: tags 1.00, trees 1.00" in said
    student = ls.load("student.lstr")
    assert min(scores_of(student)) > 97
    assert "feats" in student.parser.reads
    noun = student("eht god sees.").words[1]
    assert (noun.lemma, "Sing" in str(noun.feats)) == ("goda", True)


def test_a_teacher_that_does_not_know_the_language_changes_nothing(teacher, translated):
    treebank, rng = backwards(toy.treebank(100)), np.random.default_rng(0)
    ignorant = pipeline_of(treebank.replace(forms=treebank.forms.take(rng.permutation(treebank.n_words))))
    ignorant.tagger = ls.Tagger(templates=["bias"], order=0).fit(treebank)
    alone, taught = ls.bootstrap(**translated), ls.bootstrap(**translated, teacher=ignorant)
    assert [task["weight"] for task in taught.notes["report"]["teachers"]["1"].values()] == [0, 0]
    np.testing.assert_array_equal(taught.parser.weights_["arcs"], alone.parser.weights_["arcs"])
    both = ls.bootstrap(**translated, teacher=[ignorant, teacher])
    assert [it["tags"]["weight"] > 0.5 for it in both.notes["report"]["teachers"].values()] == [False, True]
    assert min(scores_of(both)) > 97


@pytest.mark.filterwarnings("ignore:the dictionary lists only")
def test_a_short_dictionary_judges_a_teacher_only_by_the_words_that_it_lists(teacher):
    dictionary = file(
        "words.tsv", "".join(f"{word[::-1]}\t{tag}\n" for tag in ("NOUN", "VERB") for word in toy.WORDS[tag][:2])
    )
    student = ls.bootstrap(text=words_of(backwards(toy.treebank(150))), dictionary=dictionary, teacher=teacher)
    assert student.notes["report"]["teachers"]["1"]["tags"]["agreement"] == 1
    assert min(scores_of(student)) > 95


def test_a_teacher_brings_what_the_projection_lacks_and_corrections_overrule_it(translated):
    words, tags = toy.with_names(100)
    names = ls.EntityRecognizer().fit(words, tags)
    corrected = ls.Corpus.from_sentences(*toy.with_names(30, seed=1)[:1], entities=toy.with_names(30, seed=1)[1])
    corrected = corrected.replace(entities=[tag.replace("LOC", "GPE") for tag in corrected.entities.strings().tolist()])
    text = ls.Corpus.from_sentences(toy.with_names(100, seed=2)[0])
    student = ls.bootstrap(**translated, text=text, teacher=names)
    assert [(it.text, it.type) for it in student("the dog sees a boat in Kamos.").entities] == [("Kamos", "LOC")]
    student = ls.bootstrap(text=text, teacher=names, annotated=corrected)
    assert [it.type for it in student("the dog sees a boat in Kamos.").entities] == ["GPE"]


def test_a_student_keeps_the_encoder_only_if_asked(tiny, teacher, translated):
    text = words_of(backwards(toy.treebank(100)))
    first = ls.bootstrap(text=text, teacher=teacher, student="encoder", encoder=tiny)
    second = ls.bootstrap(**translated, teacher=first, student="encoder")
    linear = ls.bootstrap(text=text, teacher=first)
    assert [model.encoder is not None for model in (first, second, linear)] == [True, True, False]
    assert min(score for model in (first, second, linear) for score in scores_of(model)) > 85


def test_an_encoder_that_does_not_know_the_language_is_helped_by_the_words(tiny):
    def named(size, seed):
        words, tags = toy.with_names(size, seed=seed)
        return ls.Corpus.from_sentences(words, entities=tags)

    source = pipeline_of(toy.treebank(100, seed=3)).set_params(entities=ls.EntityRecognizer().fit(named(100, 1)))
    teacher = ls.Pipeline(encoder=ls.Encoder(tiny)).fit(source.annotate(words_of(named(60, 2))))
    teacher.encoder.familiarity_ = Familiarity(np.zeros(33, np.float32))  # it knows no language
    given = {"bitext": ls.Bitext(*[words_of(named(100, 3))] * 2), "source": source, "teacher": teacher}
    linear, kept = (ls.bootstrap(**given, student=student) for student in ("linear", "encoder"))
    assert [it.notes["report"]["teachers"]["1"]["entities"]["weight"] > 0 for it in (linear, kept)] == [False, True]
    assert all("lower" in stage.templates_ and "vectors" in stage.reads for stage in (kept.tagger, kept.entities))
    assert "vectors" not in kept.parser.reads
    kept.save("kept.lstr")
    assert score(named(30, 4), ls.load("kept.lstr").annotate(words_of(named(30, 4))))["entities"].f1 > 90


def test_what_cannot_teach_is_refused(teacher):
    teacher.parser.save("parser.lstr")
    command = "bootstrap", "--text", file("text.txt", "eht god sees."), "-o", "student.lstr"
    assert "--teacher must read plain words" in refusal(*command, "--teacher", "parser.lstr")
    assert "--encoder applies only" in refusal(*command, "--teacher", "en", "--encoder", "some/name")
