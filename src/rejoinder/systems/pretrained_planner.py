"""The system `pretrained-realiser`."""

from rejoinder.systems.planner import PlannerSystem


class PretrainedPlannerSystem(PlannerSystem):
    """A planner's plan, in the words of a fine-tuned pretrained model."""

    pretrained_models = ("realiser.model",)
