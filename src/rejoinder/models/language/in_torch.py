"""A language model as transformers runs it: the way for a GPU, and for any architecture."""

from collections.abc import Sequence

import torch
from torch import Tensor

from rejoinder.devices.precision import DTYPES, pick_precision
from rejoinder.models.language import IsDone, Message, as_plain_text
from rejoinder.models.pretrained.loading import load_pretrained


class TorchModel:
    def __init__(self, setting: str, name: str, device: str) -> None:
        dtype = DTYPES[pick_precision("auto", torch.device(device))]
        model, self._tokenizer = load_pretrained(setting, name, "ForCausalLM", dtype)
        self._model = model.to(device).eval()

    @torch.inference_mode()
    def answer(self, chat: Sequence[Message], max_tokens: int, is_done: IsDone) -> str:
        messages = as_plain_text(chat, self._tokenizer.get_added_vocab())
        prompt = self._tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        ).to(self._model.device)

        def text(tokens: Tensor) -> str:
            new = tokens[0, prompt["input_ids"].size(1) :]
            return str(self._tokenizer.decode(new, skip_special_tokens=True))

        def stops(tokens: Tensor, scores: Tensor | None) -> Tensor:
            return torch.tensor([is_done(text(tokens))], device=tokens.device)

        limits = {"max_new_tokens": max_tokens, "stopping_criteria": [stops]}
        return text(self._model.generate(**prompt, **limits, do_sample=False))

    def forget(self) -> None:
        """It keeps nothing between answers."""
