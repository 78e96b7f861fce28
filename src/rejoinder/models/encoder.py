"""Reading the input and the bank (thesis 5.2, 5.3)."""

from dataclasses import dataclass
from warnings import catch_warnings, filterwarnings

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from rejoinder.devices.precision import check_lstm_kernels

State = tuple[Tensor, Tensor]  # an LSTM's hidden and cell states, each [layers, B, H]

SATURATED = 1e4  # a sigmoid of plus or minus this is exactly 1 or 0, in half precision too


@dataclass(frozen=True)
class Memory:
    """What the decoders attend to."""

    source: Tensor  # [B, L] ids, for copying
    states: Tensor  # [B, L, H]
    source_mask: Tensor  # [B, L] true on real tokens
    phrases: Tensor  # [B, M, R]
    bank_mask: Tensor  # [B, M]

    def select(self, rows: Tensor) -> "Memory":
        return Memory(**{name: tensor[rows] for name, tensor in vars(self).items()})


class LSTM(nn.LSTM):
    """Under autocast it takes the type asked for.

    Left to autocast, cuDNN takes fp16 in place of bf16, and a CPU without bf16 units fails.
    """

    def forward(self, inputs: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        device = next(self.parameters()).device.type
        if not torch.is_autocast_enabled(device):
            result: tuple[Tensor, State] = super().forward(inputs, state)  # type: ignore[has-type]
            return result
        dtype = torch.get_autocast_dtype(device)
        check_lstm_kernels(device, dtype)
        rows = self.num_layers * (1 + self.bidirectional)
        start = state or (inputs.new_zeros(rows, len(inputs), self.hidden_size),) * 2
        # Tensor cores need widths that are multiples of 8. Columns of zeros change no result.
        spare = (0, -inputs.size(2) % 8)
        weights = [
            F.pad(own.to(dtype), spare) if name.startswith("weight_ih_l0") else own.to(dtype)
            for name, own in self.named_parameters()
        ]
        with torch.autocast(device, enabled=False), catch_warnings():
            filterwarnings("ignore", "RNN module weights are not part of single contiguous")
            outputs, hidden, cell = torch.lstm(
                F.pad(inputs.to(dtype), spare),
                [part.to(dtype) for part in start],
                weights,
                *(self.bias, self.num_layers, self.dropout, self.training),
                *(self.bidirectional, self.batch_first),
            )
        return outputs, (hidden, cell)


class BiLSTM(nn.Module):
    """A bidirectional LSTM that ignores padding, in one fused call a layer.

    Packed sequences fall off the fused CPU kernel, and are several times slower. Here each layer
    has one more input, 1 on padding, whose weights shut the input gate and open the forget gate.
    The cell then crosses padding unchanged: forwards it keeps its last real value, and backwards
    it stays zero. Saturated gates pass no gradient, so training leaves these weights as they are.
    """

    def __init__(self, inputs: int, width: int, layers: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        self.width = width
        self.dropout = nn.Dropout(dropout)
        self.layers = nn.ModuleList(
            LSTM(size + 1, width, batch_first=True, bidirectional=True)
            for size in [inputs] + [2 * width] * (layers - 1)
        )
        gates = torch.tensor([-SATURATED, SATURATED, 0.0, 0.0]).repeat_interleave(width)
        for name, weight in self.layers.named_parameters():
            if "weight_ih" in name:
                weight.data[:, -1] = gates

    def forward(self, inputs: Tensor, mask: Tensor) -> tuple[Tensor, State]:
        """[B, L, inputs] to states [B, L, 2 width], and both directions' last states (5.4)."""
        padding = (~mask).unsqueeze(2).to(inputs.dtype)
        rows, last = torch.arange(len(mask), device=mask.device), mask.sum(1) - 1
        hiddens, cells = [], []
        for number, layer in enumerate(self.layers):
            inputs = self.dropout(inputs) if number else inputs
            inputs, (hidden, cell) = layer(torch.cat([inputs, padding], 2))
            hiddens.append(torch.cat([inputs[rows, last, : self.width], hidden[1]], 1))
            cells.append(torch.cat([cell[0], cell[1]], 1))
        return inputs, (torch.stack(hiddens), torch.stack(cells))


def decoder_lstm(inputs: int, width: int, layers: int, dropout: float) -> LSTM:
    return LSTM(inputs, width, layers, batch_first=True, dropout=dropout if layers > 1 else 0)
