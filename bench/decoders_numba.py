"""The baseline: each algorithm as a capable user would write it in numba.

One compiled call decodes a whole packed batch. Buffers are allocated once, inner loops run over contiguous
memory, sums use exponentials, and fastmath is on. There are no masks and no guards against lost range.
"""

import numba
import numpy as np

compiled = numba.njit(fastmath=True, error_model="numpy")


@compiled
def viterbi(emissions, transitions, lengths):
    """Keeps every token's scores and finds predecessors on the way back, so that the inner loop vectorizes."""
    labels = emissions.shape[1]
    path = np.empty(len(emissions), np.int64)
    best = np.empty((lengths.max(), labels), emissions.dtype)
    into = transitions.T.copy()
    first = 0
    for n in lengths:
        best[0] = emissions[first]
        for t in range(1, n):
            for j in range(labels):
                best[t, j] = best[t - 1, 0] + transitions[0, j]
            for i in range(1, labels):
                before = best[t - 1, i]
                for j in range(labels):
                    best[t, j] = max(best[t, j], before + transitions[i, j])
            for j in range(labels):
                best[t, j] += emissions[first + t, j]
        label = best[n - 1].argmax()
        path[first + n - 1] = label
        for t in range(n - 2, -1, -1):
            top, previous = best[t, 0] + into[label, 0], 0
            for i in range(1, labels):
                score = best[t, i] + into[label, i]
                if score > top:
                    top, previous = score, i
            path[first + t] = label = previous
        first += n
    return path


@compiled
def _forward_backward(weights, transitions, lengths):
    labels = weights.shape[1]
    into = transitions.T.copy()
    alpha = np.zeros_like(weights)
    scales = np.empty(lengths.max(), weights.dtype)
    beta, ahead = np.empty(labels, weights.dtype), np.empty(labels, weights.dtype)
    one = weights.dtype.type(1)
    first = 0
    for n in lengths:
        alpha[first] = one
        for t in range(first, first + n):
            for i in range(labels if t > first else 0):
                before = alpha[t - 1, i]
                for j in range(labels):
                    alpha[t, j] += before * transitions[i, j]
            total = one - one
            for j in range(labels):
                alpha[t, j] *= weights[t, j]
                total += alpha[t, j]
            scales[t - first] = scale = one / total
            for j in range(labels):
                alpha[t, j] *= scale
        beta[:] = one
        for t in range(first + n - 1, first, -1):
            for j in range(labels):
                ahead[j] = weights[t, j] * beta[j] * scales[t - first]
                beta[j] = 0
            for j in range(labels):
                after = ahead[j]
                for i in range(labels):
                    beta[i] += after * into[j, i]
            for i in range(labels):
                alpha[t - 1, i] *= beta[i]
        first += n
    return alpha


def forward_backward(emissions, transitions, lengths):
    """NumPy's vectorized exp is several times quicker than numba's."""
    return _forward_backward(np.exp(emissions), np.exp(transitions), lengths)


@compiled
def eisner(scores, lengths):
    """Single-root. Rows are heads; `by_end` is the transpose of `half`, so that every sum is contiguous."""
    size = lengths.max() + 1
    half, by_end = np.zeros((size, size), scores.dtype), np.zeros((size, size), scores.dtype)
    span = np.zeros((size, size), scores.dtype)
    split, last = np.zeros((size, size), np.int32), np.zeros((size, size), np.int32)
    stack = np.empty((size + 2, 2), np.int64)
    heads = np.empty(lengths.sum(), np.int64)
    cell = word = 0
    for n in lengths:
        arcs = scores[cell : cell + (n + 1) ** 2].reshape(n + 1, n + 1)
        for t in range(2, n + 1):
            for s in range(t - 1, 0, -1):
                top, at = half[t, s + 1], s
                for r in range(s + 1, t):
                    score = half[s, r] + half[t, r + 1]
                    if score > top:
                        top, at = score, r
                span[s, t], span[t, s], split[s, t] = top + arcs[s, t], top + arcs[t, s], at
                left, right, at_left, at_right = span[t, s], span[s, t], s, t
                for r in range(s + 1, t):
                    score = span[t, r] + by_end[s, r]
                    if score > left:
                        left, at_left = score, r
                    score = span[s, r] + by_end[t, r]
                    if score > right:
                        right, at_right = score, r
                half[t, s] = by_end[s, t] = left
                half[s, t] = by_end[t, s] = right
                last[t, s], last[s, t] = at_left, at_right
        root = 1
        for r in range(2, n + 1):
            if arcs[0, r] + half[r, 1] + half[r, n] > arcs[0, root] + half[root, 1] + half[root, n]:
                root = r
        heads[word + root - 1] = 0
        stack[0], stack[1], depth = (root, 1), (root, n), 2
        while depth:
            depth -= 1
            head, end = stack[depth, 0], stack[depth, 1]
            if head != end:
                dependent = last[head, end]
                heads[word + dependent - 1] = head
                s, t = min(head, dependent), max(head, dependent)
                stack[depth, 0], stack[depth, 1] = dependent, end
                stack[depth + 1, 0], stack[depth + 1, 1] = s, split[s, t]
                stack[depth + 2, 0], stack[depth + 2, 1] = t, split[s, t] + 1
                depth += 3
        cell, word = cell + (n + 1) ** 2, word + n
    return heads


@compiled
def _inside_outside(weights, lengths):
    size = lengths.max() + 1
    half, by_end, span, facing = np.eye(size), np.eye(size), np.zeros((size, size)), np.zeros((size, size))
    d_half, d_by_end, d_span = np.zeros((size, size)), np.zeros((size, size)), np.zeros((size, size))
    marginals = np.zeros_like(weights)
    cell = 0
    for n in lengths:
        arcs = weights[cell : cell + (n + 1) ** 2].reshape(n + 1, n + 1)
        out = marginals[cell : cell + (n + 1) ** 2].reshape(n + 1, n + 1)
        for t in range(2, n + 1):
            for s in range(t - 1, 0, -1):
                both, left, right = half[t, s + 1], 0.0, 0.0
                for r in range(np.uint64(s + 1), np.uint64(t)):
                    both += half[s, r] * half[t, r + np.uint64(1)]
                    left += span[t, r] * by_end[s, r]
                    right += span[s, r] * by_end[t, r]
                facing[s, t], span[s, t], span[t, s] = both, both * arcs[s, t], both * arcs[t, s]
                half[t, s] = by_end[s, t] = left + span[t, s]
                half[s, t] = by_end[t, s] = right + span[s, t]
        total = 0.0
        for r in range(1, n + 1):
            total += arcs[0, r] * half[r, 1] * half[r, n]
        d_half[: n + 1, : n + 1] = d_by_end[: n + 1, : n + 1] = d_span[: n + 1, : n + 1] = 0.0
        for r in range(1, n + 1):
            out[0, r] = arcs[0, r] * half[r, 1] * half[r, n] / total
            d_half[r, 1] += arcs[0, r] * half[r, n] / total
            d_half[r, n] += arcs[0, r] * half[r, 1] / total
        for t in range(n, 1, -1):
            for s in range(1, t):
                left, right = d_half[t, s] + d_by_end[s, t], d_half[s, t] + d_by_end[t, s]
                to_left, to_right = (d_span[t, s] + left) * arcs[t, s], (d_span[s, t] + right) * arcs[s, t]
                out[t, s], out[s, t] = to_left * facing[s, t], to_right * facing[s, t]
                both = to_left + to_right
                d_half[t, s + 1] += both
                for r in range(np.uint64(s + 1), np.uint64(t)):
                    d_span[t, r] += left * by_end[s, r]
                    d_by_end[s, r] += left * span[t, r]
                    d_span[s, r] += right * by_end[t, r]
                    d_by_end[t, r] += right * span[s, r]
                    d_half[s, r] += both * half[t, r + np.uint64(1)]
                    d_half[t, r + np.uint64(1)] += both * half[s, r]
        cell += (n + 1) ** 2
    return marginals


def inside_outside(scores, lengths):
    """Single-root. The chart is float64, whose range stands in for scaling at these lengths."""
    return _inside_outside(np.exp(scores), lengths)
