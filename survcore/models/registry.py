"""Every model, by the name that plans and model files use."""

from survcore.models.autoencoder import SurvivalAutoencoder
from survcore.models.cox import PenalizedCox
from survcore.models.deepsurv import DeepSurv
from survcore.models.estimator import SurvivalEstimator

MODELS: dict[str, type[SurvivalEstimator]] = {
    "deepsurv": DeepSurv,
    "autoencoder": SurvivalAutoencoder,
    "cox": PenalizedCox,
}
# Fitted beside every other model, to be compared with.
YARDSTICK = "cox"
