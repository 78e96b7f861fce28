"""The language model that the settings choose."""

from rejoinder.config.settings import WriterSettings
from rejoinder.models.language import LanguageModel
from rejoinder.models.language.local import QuantisedModel, quantised_path
from rejoinder.models.pretrained import chosen_device
from rejoinder.models.pretrained.hub import is_fetched

SETTING = "writer.model"


def open_language_model(settings: WriterSettings, device: str) -> LanguageModel:
    """It is fetched first, if need be."""
    if settings.server:
        from rejoinder.models.language.server import ServedModel

        return ServedModel(settings)
    if _is_quantised(settings, device):
        return QuantisedModel(SETTING, settings.model)
    from rejoinder.models.language.in_torch import TorchModel

    return TorchModel(SETTING, settings.model, chosen_device(device))


def is_at_hand(settings: WriterSettings, device: str) -> bool:
    """Whether it opens without a download or a conversion."""
    if settings.server:
        return True
    if _is_quantised(settings, device):
        return quantised_path(settings.model).exists()
    return is_fetched(settings.model)


def _is_quantised(settings: WriterSettings, device: str) -> bool:
    return settings.quantised and chosen_device(device) == "cpu"
