import pickle
from pathlib import Path

import spacy

import lingstruct as ls
import lingstruct.spacy


def pipeline():
    nlp = spacy.blank("en")
    nlp.add_pipe("lingstruct", config={"model": "en"})
    return nlp


def test_the_component_fills_tags_heads_and_entities():
    doc = pipeline()("John Smith arrived in Paris.\n\nHe sleeps.")
    assert [(it.pos_, it.dep_, it.head.text) for it in doc[2:5]] == [
        ("VERB", "ROOT", "arrived"),
        ("ADP", "case", "Paris"),
        ("PROPN", "obl", "arrived"),
    ]
    assert [(it.text, it.label_) for it in doc.ents] == [("John Smith", "PER"), ("Paris", "LOC")]
    assert [it.text.strip() for it in doc.sents] == ["John Smith arrived in Paris.", "He sleeps."]


def test_a_saved_pipeline_holds_its_model_and_takes_empty_text():
    pipeline().to_disk("saved")
    assert [[it.pos_ for it in doc] for doc in spacy.load("saved").pipe(["", "She sleeps"])] == [[], ["PRON", "VERB"]]


def test_the_segmenter_of_the_model_cuts_a_language_that_spacy_lacks():
    table = ls.Contractions({"del": "de el", "*que": "* que"})
    segmenter = ls.Segmenter(language="mt", rules={"abbreviations": ["zop."]}, contractions=table)
    tagger = ls.Tagger(epochs=1).fit([["kelb"]], [["NOUN"]])
    ls.Pipeline(segmenter=segmenter, tagger=tagger, language="mt").save("mt.lstr")
    text, nlp = " Il-kelb Zop. Borg del  virumque.\n\nIva\u200ble ", spacy.blank("xx")
    component = nlp.add_pipe("lingstruct", config={"model": "mt.lstr"})
    assert len(component._sentences(nlp(text))) == 2

    nlp.replace_pipe("lingstruct", "lingstruct", config={"model": "mt.lstr", "retokenize": True})
    nlp.to_disk("saved")
    doc = spacy.load("saved")(text)
    assert doc.text == text and nlp("").text == ""
    found = [[token.text for token in sentence if token.pos_] for sentence in doc.sents]
    assert list(filter(None, found)) == [["Il-", "kelb", "Zop.", "Borg", "del", "virum", "que", "."], ["Iva", "le"]]


def test_earlier_entities_stay():
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PRODUCT", "pattern": "iPhone"}])
    nlp.add_pipe("lingstruct")
    found = [(it.text, it.label_) for it in nlp("Tim Cook showed the iPhone in London.").ents]
    assert found == [("Tim Cook", "PER"), ("iPhone", "PRODUCT"), ("London", "LOC")]


def test_noun_chunks_include_objects_and_obliques():
    doc = pipeline()("The big dog chased a small cat in New York. She gave John's sister two apples.")
    expected = ["The big dog", "a small cat", "New York", "She", "John's sister", "two apples"]
    assert [chunk.text for chunk in doc.noun_chunks] == expected
    assert [chunk.text for chunk in list(doc.sents)[1].noun_chunks] == expected[3:]


def test_pipe_annotates_a_batch_at_once_and_as_single_calls_do(monkeypatch):
    nlp, texts = pipeline(), ["I love London.", "", "  ", "Anna sleeps. Bob does not."]
    alone = [nlp(text).to_json() for text in texts]
    model, sizes = nlp.get_pipe("lingstruct").annotator, []
    annotate = model.annotate
    monkeypatch.setattr(
        model, "annotate", lambda corpus, keep: sizes.append(len(corpus)) or annotate(corpus, keep=keep)
    )
    assert [doc.to_json() for doc in nlp.pipe(texts)] == alone
    assert sizes == [3]


def test_a_component_carries_its_model_however_it_is_saved():
    corpus = ls.Corpus.from_sentences(
        [["dogs", "bark"]],
        upos=[["NOUN", "VERB"]],
        xpos=[["NNS", "VBP"]],
        feats=[["Number=Plur", "_"]],
        lemmas=[["dog", "bark"]],
    )
    ls.Pipeline().fit(corpus).save("mine.lstr")
    nlp = spacy.blank("xx")
    nlp.add_pipe("lingstruct", config={"model": "mine.lstr"})
    nlp.to_disk("saved")
    as_bytes, pickled = nlp.to_bytes(), pickle.dumps(nlp)
    Path("mine.lstr").unlink()
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(as_bytes)
    for restored in spacy.load("saved"), from_bytes, pickle.loads(pickled):
        found = [(it.lemma_, it.pos_, it.tag_, str(it.morph)) for it in restored("dogs bark")]
        assert found == [("dog", "NOUN", "NNS", "Number=Plur"), ("bark", "VERB", "VBP", "")]
