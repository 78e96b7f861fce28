"""All the models that the writer needs."""

from typing import NamedTuple

from rejoinder.config.settings import Settings
from rejoinder.models.language import LanguageModel
from rejoinder.models.language.opening import open_language_model
from rejoinder.models.pretrained.support import SupportModel
from rejoinder.models.stance.model import StanceModel, stance_model
from rejoinder.systems.writing.citing import Citer


class Models(NamedTuple):
    language: LanguageModel
    citer: Citer
    stance: StanceModel
    support: SupportModel


def open_models(settings: Settings, device: str) -> Models:
    """Each is fetched and quantised first, if need be."""
    own = settings.writer
    stance = stance_model(settings.stance, device)
    citer = Citer(settings, device, stance)
    support = SupportModel("writer.support", own.support, device, settings.stance.quantised)
    return Models(open_language_model(own, device), citer, stance, support)
