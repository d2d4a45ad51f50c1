"""Other libraries, each given its input in the form that it is quickest on.

Each function prepares that input and returns two: one to time, and one that turns its result into the packed
array that lingstruct returns.
"""

import warnings

import decoders_numba
import numpy as np
import torch
import torch_struct
import torchcrf
from hmmlearn import _hmmc
from ufal.chu_liu_edmonds import chu_liu_edmonds

TORCH_BATCH = 64  # sentences of like length

torch.set_num_threads(1)
warnings.filterwarnings("ignore", module="torch")


def numba(name):
    return lambda *arrays: (lambda: getattr(decoders_numba, name)(*arrays), np.asarray)


def sentences_of(emissions, lengths):
    return np.split(emissions, np.cumsum(lengths)[:-1])


def matrices_of(scores, lengths):
    return [m.reshape(n + 1, -1) for m, n in zip(sentences_of(scores, (lengths + 1) ** 2), lengths, strict=True)]


def hmmlearn_viterbi(emissions, transitions, lengths):
    start, weights = np.ones(len(transitions)), np.exp(transitions, dtype=float)
    sentences = sentences_of(emissions.astype(float), lengths)
    return lambda: [_hmmc.viterbi(start, weights, sentence)[1] for sentence in sentences], np.concatenate


def hmmlearn_marginals(emissions, transitions, lengths):
    """Only its compiled scaling routines are timed: neither the exponentials nor the final product."""
    start, weights = np.ones(len(transitions)), np.exp(transitions, dtype=float)
    sentences = sentences_of(np.exp(emissions, dtype=float), lengths)

    def lattices(sentence):
        _, forward, scales = _hmmc.forward_scaling(start, weights, sentence)
        return forward, _hmmc.backward_scaling(start, weights, sentence, scales)

    def marginals(pairs):
        products = np.concatenate([forward * backward for forward, backward in pairs])
        return products / products.sum(1, keepdims=True)

    return lambda: [lattices(sentence) for sentence in sentences], marginals


def ufal(scores, lengths):
    matrices = [np.ascontiguousarray(matrix.T, float) for matrix in matrices_of(scores, lengths)]
    return (
        lambda: [chu_liu_edmonds(matrix)[0] for matrix in matrices],
        lambda trees: np.concatenate([heads[1:] for heads in trees]),
    )


def batched(arrays, lengths, decode, finish):
    """Sorts by length and pads. `finish(result, n)` cuts one sentence's answer from its row of a batch."""
    order, batches = np.argsort(lengths), []
    for first in range(0, len(order), TORCH_BATCH):
        picks = order[first : first + TORCH_BATCH]
        padded = np.zeros((len(picks), *arrays[picks[-1]].shape), np.float32)
        for row, i in zip(padded, picks, strict=True):
            row[tuple(map(slice, arrays[i].shape))] = arrays[i]
        batches.append((torch.from_numpy(padded), torch.from_numpy(lengths[picks])))

    def pack(results):
        rows = [row for result in results for row in result]
        return np.concatenate([finish(rows[i], n) for i, n in zip(np.argsort(order), lengths, strict=True)])

    return lambda: [decode(*batch) for batch in batches], pack


def pytorch_crf(query):
    def prepare(emissions, transitions, lengths):
        crf = torchcrf.CRF(len(transitions), batch_first=True).requires_grad_(False)
        crf.transitions.copy_(torch.from_numpy(transitions))
        crf.start_transitions.zero_()
        crf.end_transitions.zero_()

        def decode(batch, sizes):
            mask = torch.arange(batch.shape[1]) < sizes[:, None]
            if query == "argmax":
                return crf.decode(batch, mask)
            total = crf._compute_normalizer(batch.requires_grad_().transpose(0, 1), mask.T).sum()
            return torch.autograd.grad(total, batch)[0].numpy()

        return batched(sentences_of(emissions, lengths), lengths, decode, lambda row, n: row[:n])

    return prepare


def torch_struct_tree(query):
    """Its matrices leave the root out, and hold the root's arcs on the diagonal."""

    def decode(batch, sizes):
        scores = batch.requires_grad_().clone()  # it writes into its input
        return getattr(torch_struct.DependencyCRF(scores, sizes, multiroot=False), query).detach().numpy()

    def finish(row, n):
        arcs = np.zeros((n + 1, n + 1))
        arcs[0, 1:], arcs[1:, 1:] = row.diagonal()[:n], row[:n, :n] * (1 - np.eye(n))
        return arcs.argmax(0)[1:] if query == "argmax" else arcs.ravel()

    def prepare(scores, lengths):
        matrices = [
            np.where(np.eye(len(matrix) - 1), matrix[0, 1:], matrix[1:, 1:]) for matrix in matrices_of(scores, lengths)
        ]
        return batched(matrices, lengths, decode, finish)

    return prepare
