import spacy

import lingstruct.spacy  # noqa: F401 - an installed package registers the component by itself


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
