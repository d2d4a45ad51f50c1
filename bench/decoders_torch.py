"""The layers of `lingstruct.torch` beside pytorch-crf and torch-struct, on one thread and by CPU time.

Losses, gradients and paths are compared before a time counts.
"""

import warnings
from functools import partial

import numpy as np
import torch
import torch_struct
import torchcrf
from common import print_table, run_parts, treebank
from decoders_timing import in_turns

from lingstruct.torch import CRF, TreeCRF

N_BATCHES = 4
LENGTHS = treebank("en", "test").lengths
rng = np.random.default_rng(0)
torch.manual_seed(0)
torch.set_num_threads(1)
warnings.filterwarnings("ignore", module="torch")


def masks(size, length):
    """Of batches of sentences drawn at random or, given a length, all of that."""
    for _ in range(N_BATCHES):
        lengths = torch.from_numpy(rng.choice(LENGTHS, size) if length is None else np.full(size, length))
        yield torch.arange(lengths.max()) < lengths[:, None]


def steps(likelihood, parameters, batches):
    losses = ((-likelihood(*batch), batch[0]) for batch in batches)
    return [(loss, torch.autograd.grad(loss, [scores, *parameters])) for loss, scores in losses]


def compare(ours, theirs):
    torch.testing.assert_close(ours(), theirs(), rtol=1e-3, atol=2e-3)
    seconds, peer = in_turns(ours, theirs, seconds=0.3)
    return f"{1e3 * seconds / N_BATCHES:.2f} ({peer / seconds:.1f}x)"


def paths(layer, batches):
    with torch.no_grad():
        return [layer.decode(emissions, mask) for emissions, _, mask in batches]


def chains():
    rows = []
    for size, length, n_tags in (32, None, 9), (32, None, 17), (32, 30, 17), (64, 50, 50), (8, None, 9), (1, 20, 9):
        layers = CRF(n_tags, batch_first=True), torchcrf.CRF(n_tags, batch_first=True)
        layers[0].load_state_dict(layers[1].state_dict())
        batches = [
            (torch.randn(*mask.shape, n_tags, requires_grad=True), torch.randint(n_tags, mask.shape), mask)
            for mask in masks(size, length)
        ]
        training = compare(*(partial(steps, layer, list(layer.parameters()), batches) for layer in layers))
        decoding = compare(*(partial(paths, layer, batches) for layer in layers))
        rows.append([size, length or "mixed", n_tags, training, decoding])
    print_table(["Sentences", "Words", "Tags", "Loss and gradients, ms", "`decode`, ms"], rows)


def torch_struct_likelihood(scores, heads, mask):
    """Its matrices leave the root out, and hold the root's arcs on the diagonal."""
    arcs = torch.diagonal_scatter(scores[:, 1:, 1:], scores[:, 0, 1:], 0, 1, 2)
    gold = scores[:, :, 1:].gather(1, heads.clamp(min=0)[:, None])[:, 0]
    return gold[mask].sum() - torch_struct.DependencyCRF(arcs, mask.sum(1), multiroot=False).partition.sum()


def trees():
    layer, batches = TreeCRF(), []
    for mask in masks(32, 20):
        scores = torch.randn(len(mask), mask.shape[1] + 1, mask.shape[1] + 1, requires_grad=True)
        batches.append((scores, layer.argmax(torch.randn_like(scores), mask), mask))
    training = compare(*(partial(steps, it, [], batches) for it in (layer, torch_struct_likelihood)))
    print_table(["Projective trees", "Loss and gradients, ms"], [["32 sentences of 20 words", training]])


if __name__ == "__main__":
    run_parts(__doc__, chains, trees)
