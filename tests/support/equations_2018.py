"""The 2018 systems, as docs/method.md reads them: one example, one step at a time.

It shares the fast models' weights and none of their code.
"""

import torch

from rejoinder.text.tokens import BOS, END, EOS, START, UNK
from support.equations import bidirectional


def attend(attention, s, values):
    scores = [attention.score((attention.key(h) + attention.query(s)).tanh())[0] for h in values]
    return attention.output(torch.stack(scores).softmax(0) @ values)


class Equations2018:
    def __init__(self, network, system, example):
        self.network, self.system, self.example = network, system, example
        self.states, last = bidirectional(network.encoder, [*map(self.embed, example.source)])
        layers = [(network.to_hidden(h).tanh(), network.to_cell(c)) for h, c in last]
        self.start = torch.zeros_like(layers[0][0]), layers

    def known(self, word):
        return word if word < len(self.network.words.weight) else UNK

    def embed(self, word):
        return self.network.words.weight[self.known(word)]

    def step(self, decoder, previous, state, phrase_states=None):
        """P(next word), and the next state."""
        fed, layers = state
        s, following = torch.cat([self.embed(previous), fed]), []
        for lstm, (h, c) in zip(decoder.cells, layers, strict=True):
            gates = lstm.weight_ih @ s + lstm.bias_ih + lstm.weight_hh @ h + lstm.bias_hh
            i, f, g, o = gates.chunk(4)
            c = f.sigmoid() * c + i.sigmoid() * g.tanh()
            s = o.sigmoid() * c.tanh()
            following.append((s, c))
        total = decoder.combine(s) + attend(decoder.attention, s, self.states)
        if phrase_states is not None:
            total = total + attend(self.network.keyphrase_attention, s, phrase_states)
        return decoder.project(total.tanh()).softmax(0), (total.tanh(), following)

    def phrase_step(self, previous, state):
        separate = self.system.kind == "dec_separate"
        decoder = self.network.first_decoder if separate else self.network.decoder
        return self.step(decoder, previous, state)

    def after(self, keyphrases):
        """The keyphrases' loss, then the argument's step function and its first state."""
        loss, state, phrase_states = 0, self.start, []
        for previous, word in zip([START, *keyphrases], keyphrases, strict=False):
            p, state = self.phrase_step(previous, state)
            loss = loss - p[word].log()
            phrase_states.append(state[1][-1][0])
        read = torch.stack(phrase_states) if self.system.options.get("attend_keyphrases") else None

        def step(previous, state):
            return self.step(self.network.decoder, previous, state, read)

        return loss, step, state if self.system.kind == "dec_shared" else self.start

    def losses(self):
        plain = self.system.kind == "seq2seq"
        phrases, step, state = self.after([] if plain else self.example.keyphrases)
        words, target = 0, [*map(self.known, self.example.target[:-1]), END]
        for previous, word in zip([BOS, *target], target, strict=False):
            p, state = step(previous, state)
            words = words - p[word].log()
        return [words] if plain else [words, phrases]


def greedy(step, first, state, allowed):
    tokens = []
    while END not in tokens:
        p, state = step([first, *tokens][-1], state)
        tokens.append(max((w for w in range(len(p)) if allowed(tokens, w)), key=p.__getitem__))
    return None, tokens


def listed_beam(step, first, state, allowed, width):
    beam, ended = [(0.0, [], state)], []
    while beam and len(ended) < width:
        candidates = []
        for score, tokens, before in beam:
            p, state = step([first, *tokens][-1], before)
            candidates += [
                (score + log_p, [*tokens, word], state)
                for word, log_p in enumerate(p.log().tolist())
                if allowed(tokens, word)
            ]
        best = sorted(candidates, key=lambda candidate: -candidate[0])[:width]
        ended += [(s / len(t), t) for s, t, _ in best if END in t]
        beam = [candidate for candidate in best if END not in candidate[1]]
    return max(ended)


def joined(sentences):
    return [*[token for words in sentences for token in (*words, EOS)][:-1], END]
