"""The official validator of Universal Dependencies, as an oracle."""

from udtools.incident import Error
from udtools.validator import Validator

_VALIDATOR = Validator(lang="ud", level=3, output=None)


def broken_rules(corpus):
    """For each sentence, the names of the tests up to level 3 that it fails."""
    columns = corpus.upos.strings().tolist(), corpus.feats.strings().tolist(), corpus.heads.tolist()
    words = list(zip(*columns, corpus.deprels.strings().tolist(), strict=True))
    broken = []
    for sentence in corpus.split(words):
        lines = ["# sent_id = 1", "# text = " + " ".join("w" * len(sentence))]
        for position, (tag, feats, head, relation) in enumerate(sentence, 1):
            lines.append(f"{position}\tw\t_\t{tag}\t_\t{feats}\t{head}\t{relation}\t_\t_")
        incidents = _VALIDATOR.validate_sentence([*lines, ""]).error_tracker
        broken.append({incident.testid for incident in incidents if isinstance(incident, Error)})
    return broken
