"""From UniMorph's schema, and from wiktextract's tags, to the features of Universal Dependencies.

The pairs follow the definitions of both schemas, and UniMorph's own table in its ud-compatibility project (McCarthy
et al. 2018). What UD has no universal feature for, such as LGSPEC1, is left out.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from lingstruct.corpus.features import format_bundle

# For each feature of UD: its values, each with UniMorph's tag and wiktextract's, where they have one. A tag after
# a comma is another that real tables use.
_SCHEMA = {
    "Animacy": "Anim:ANIM:animate Inan:INAN:inanimate Hum:HUM:virile Nhum:NHUM:nonvirile",
    "Aspect": """Imp:IPFV:imperfective Perf:PFV,PRF:perfective,perfect Prog:PROG:progressive,continuative
        Prosp:PROSP:prospective Iter:ITER:iterative,frequentative Hab:HAB:habitual""",
    "Case": """Nom:NOM,NOMS:nominative Acc:ACC:accusative Erg:ERG:ergative Abs:ABS:absolutive Dat:DAT:dative
        Gen:GEN:genitive Voc:VOC:vocative Ins:INS,INST:instrumental Com:COM:comitative Ben:BEN:benefactive
        Par:PRT:partitive Abe:PRIV:abessive,privative Cau:PRP,CAUSV:causal-final Cmp:COMPV: Equ:EQTV:equative
        Ess:FRML:essive,essive-formal Tra:TRANS:translative Ter:TERM:terminative Dis:DISTR:distributive
        Per:PROL,BYWAY:prolative,perlative Loc:ESS,LOC:locative,prepositional Abl:ABL,AT+ABL:ablative
        All:ALL,AT+ALL:allative Ade:AT+ESS:adessive Ine:IN+ESS:inessive Ill:IN+ALL:illative Ela:IN+ABL:elative
        Sup:ON+ESS:superessive Sub:ON+ALL:sublative Del:ON+ABL:delative""",
    "Clusivity": "In:INCL:inclusive Ex:EXCL:exclusive",
    "Definite": "Def:DEF:definite Ind:INDF,NDEF:indefinite Spec:SPEC: Cons:PSSD:construct",
    "Degree": "Cmp:CMPR:comparative Sup:SPRL:superlative Abs:AB: Equ:EQT: Pos::positive",
    "Evident": "Fh:FH: Nfh:NFH:renarrative,inferential",
    "Gender": "Masc:MASC:masculine Fem:FEM:feminine Neut:NEUT:neuter Com:MASC+FEM:common-gender",
    "Mood": """Ind:IND:indicative Sub:SBJV,SUBJ:subjunctive,subjunctive-i,subjunctive-ii Imp:IMP:imperative
        Cnd:COND:conditional Pot:POT:potential Opt:OPT:optative Adm:ADM:admirative Prp:PURP:purposive
        Qot:QUOT:quotative Irr:IRR:irrealis Nec:OBLIG,DEB:necessitative,debitive Jus::jussive Des::desiderative""",
    "Number": """Sing:SG:singular Plur:PL:plural Dual:DU:dual Tri:TRI:trial Pauc:PAUC:paucal Grpa:GPAUC,GRPA:
        Grpl:GRPL: Inv:INVN: Count::count-form Coll::collective""",
    "Person": "0:0: 1:1:first-person 2:2:second-person 3:3:third-person 4:4:fourth-person",
    "Polarity": "Pos:POS:affirmative Neg:NEG:negative",
    "Polite": "Infm:INFM: Form:FORM:polite Elev:ELEV: Humb:HUMB:humble",
    "Reflex": "Yes:REFL:reflexive",
    "Tense": "Pres:PRS,PRES:present Past:PST:past,preterite Fut:FUT:future Imp::imperfect Pqp:PST+PRF:pluperfect",
    "VerbForm": """Fin:FIN: Inf:NFIN:infinitive Part:V.PTCP,V.PCTP:participle Conv:V.CVB:converb
        Vnoun:V.MSDR: Ger::gerund Sup::supine Gdv::gerundive""",
    "Voice": """Act:ACT:active Pass:PASS:passive Mid:MID:middle,mediopassive Antip:ANTIP:antipassive Dir:DIR: Inv:INV:
        Rcp:RECP:reciprocal Cau:CAUS:causative""",
}
_NUMBERS = {"S": "Sing", "D": "Dual", "P": "Plur"}
_POSSESSOR = re.compile(r"PSS([1-4])([SDP])?([MF](?!ORM))?")
_NOUN_CLASS = re.compile(r"BANTU?0?([0-9]+)")
_TAG = re.compile(r"[\w.+/-]+")

Feature = tuple[str, str]


def _features_by_tag() -> dict[str, Feature]:
    """UniMorph's tags are in capitals and wiktextract's are not, so one table holds both."""
    entries = ((name, *entry.split(":")) for name, values in _SCHEMA.items() for entry in values.split())
    return {tag: (name, value) for name, value, *tags in entries for tag in ",".join(tags).split(",") if tag}


_FEATURES = _features_by_tag()


@lru_cache(maxsize=2**14)
def universal_features(tags: str) -> str:
    """The bundle for tags such as `N;DEF;PL` or `N;definite;plural`. Several values of a feature are all listed."""
    found: defaultdict[str, set[str]] = defaultdict(set)
    given = _TAG.findall(tags)
    for name, value in (feature for tag in given for feature in _features_of(tag)):
        found[name].add(value)
    if "ADJ" in given and found.get("Case") == {"Cmp"}:  # tables that mean CMPR
        found["Degree"] = found.pop("Case")
    if "Mood" in found and "VerbForm" not in found:
        found["VerbForm"] = {"Fin"}
    for name, most_telling in ("VerbForm", {"Part", "Conv", "Vnoun"}), ("Degree", {"Abs"}), ("Tense", {"Imp", "Pqp"}):
        if found.get(name, set()) & most_telling:
            found[name] &= most_telling
    return format_bundle({name: ",".join(values) for name, values in found.items()})


def _features_of(tag: str) -> Iterable[Feature]:
    if tag in _FEATURES:
        return [_FEATURES[tag]]
    if len(pieces := re.split("[+/]", tag)) > 1:
        return [feature for piece in pieces for feature in _features_of(piece)]
    if tag.startswith("V.CVB."):
        return _features_of("V.CVB")
    if match := _NOUN_CLASS.fullmatch(tag):
        return [("NounClass", f"Bantu{match[1]}")]
    if match := _POSSESSOR.match(tag):
        values = match[1], _NUMBERS.get(match[2]), {"M": "Masc", "F": "Fem"}.get(match[3])
        names = "Person[psor]", "Number[psor]", "Gender[psor]"
        return [(name, value) for name, value in zip(names, values, strict=True) if value]
    return []
