"""A whole task in one module, as a newcomer would add it: which side of a line a point is on."""

import torch
from torch import nn
from torch.nn import functional as F

from rejoinder.models.weights import save_weights
from rejoinder.store.root import Recipe
from rejoinder.train.checkpoint import trainable_weights
from rejoinder.train.in_memory import InMemoryTask
from rejoinder.train.stage import train_stage
from rejoinder.train.task import Hyperparameters, Loss

POINTS = torch.randn(70, 2, generator=torch.Generator().manual_seed(0))
SIDES = (POINTS.sum(1) > 0).long()
TRAINING, RATE, WARM_UP = 50, 0.05, 4  # an epoch is 7 steps, and its last has two examples


class Sides(InMemoryTask):
    best_by = "accuracy"

    def __init__(self, settings, world):
        torch.manual_seed(0)
        frozen = nn.Linear(2, 16).requires_grad_(False)
        model = nn.Sequential(frozen, nn.Dropout(settings.model.dropout), nn.Linear(16, 2))
        chosen = Hyperparameters(
            section="sides", seed=0, batch_size=8, epochs=3, precision=settings.train.precision
        )
        super().__init__("sides", model, TRAINING, chosen, settings, world)

    def collate(self, numbers):
        return {"points": POINTS[numbers], "sides": SIDES[numbers]}

    def loss(self, batch):
        sides = batch["sides"]
        return Loss(F.cross_entropy(self.model(batch["points"]), sides), len(sides))

    def optimiser(self, trained):
        weight, bias = trained
        groups = [{"params": [weight]}, {"params": [bias], "weight_decay": 0, "lr": RATE / 2}]
        return torch.optim.AdamW(groups, RATE, fused=True)

    def learning_rate_factor(self, step):
        return min((step + 1) / WARM_UP, (self.steps - step) / (self.steps - WARM_UP))

    def validate(self, stop):
        right = self.model(POINTS[TRAINING:]).argmax(1) == SIDES[TRAINING:]
        return {"accuracy": right.float().mean().item()}

    def export(self, folder):
        save_weights(folder / "head.safetensors", trainable_weights(self.model))


def train(root, settings, world):
    recipe = Recipe("models/sides", 1, {"model.dropout": settings.model.dropout})
    return train_stage(root, recipe, world, lambda _tally: Sides(settings, world))
