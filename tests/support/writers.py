"""Language models for the writer's tests."""

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALL_WRITER = [
    f"writer.model={SMALL_MODEL}",
    "writer.support=cross-encoder/nli-deberta-v3-xsmall",
]


class Scripted:
    """Makes the mistakes that a real model cannot be relied on to make.

    A request gets the next answer under the first key that it holds, or else nothing.
    """

    def __init__(self, script):
        self._script = {key: list(answers) for key, answers in script.items()}
        self.chats = []

    def answer(self, chat, max_tokens, is_done):
        self.chats.append(list(chat))
        left = (own for key, own in self._script.items() if own and key in chat[-1]["content"])
        return next(left, [""]).pop(0)

    def forget(self):
        pass
