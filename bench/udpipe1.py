"""UDPipe 1, as the benchmarks train and run it."""

import gzip
import math
import multiprocessing
import resource
import signal
import sys

from common import data_folder
from ufal import udpipe


def sentences(conllu):
    reader, found = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    reader.setText(conllu)
    while reader.nextSentence(sentence := udpipe.Sentence()):
        found.append(sentence)
    return found


def children_seconds():
    """The CPU seconds of all the child processes that have ended."""
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def training_seconds(language, limit):
    """The CPU seconds of training with default settings, and whether that finished within `limit` of them."""
    before = children_seconds()
    trainer = multiprocessing.Process(target=_train, args=(language, limit))
    trainer.start()
    trainer.join()
    if trainer.exitcode not in (0, -signal.SIGKILL):  # the signal with which the system enforces the limit
        sys.exit("UDPipe's training failed.")
    return children_seconds() - before, trainer.exitcode == 0


def _train(language, limit):
    resource.setrlimit(resource.RLIMIT_CPU, (math.ceil(limit),) * 2)
    treebank = sentences(gzip.decompress((data_folder() / "ud" / language / "train.conllu.gz").read_bytes()).decode())
    default = udpipe.Trainer.DEFAULT
    if not udpipe.Trainer.train("morphodita_parsito", treebank, udpipe.Sentences(), default, default, default):
        sys.exit(1)
