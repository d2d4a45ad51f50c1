"""UDPipe 1, as the benchmarks train and run it."""

import gzip
import time

from common import data_folder
from ufal import udpipe


def sentences(conllu):
    reader, found = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    reader.setText(conllu)
    while reader.nextSentence(sentence := udpipe.Sentence()):
        found.append(sentence)
    return found


def train(language):
    """The model file of its tokenizer, tagger and parser with default settings, and the CPU seconds that took."""
    treebank = sentences(gzip.decompress((data_folder() / "ud" / language / "train.conllu.gz").read_bytes()).decode())
    start = time.process_time()
    default = udpipe.Trainer.DEFAULT
    model = udpipe.Trainer.train("morphodita_parsito", treebank, udpipe.Sentences(), default, default, default)
    return model, time.process_time() - start
