"""What the tasks that tune a LoRA adapter on a pretrained model have in common."""

from rejoinder.config.settings import Settings, StanceTrainingSettings, WriterTrainingSettings
from rejoinder.train.task import Hyperparameters


def adapter_hyperparameters(
    section: str, own: StanceTrainingSettings | WriterTrainingSettings, settings: Settings
) -> Hyperparameters:
    return Hyperparameters(
        section=section,
        seed=own.seed,
        batch_size=own.batch_size,
        epochs=own.epochs,
        validate_every=own.validate_every,
        clip_norm=1.0,
        precision=settings.train.precision,
    )
