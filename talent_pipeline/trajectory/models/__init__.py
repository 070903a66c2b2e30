"""The models of where a user goes next."""

from talent_pipeline.trajectory.models.gated_gru import GatedGRU
from talent_pipeline.trajectory.models.gaussian_mixture import GaussianMixture
from talent_pipeline.trajectory.models.markov import Markov
from talent_pipeline.trajectory.models.naive import Stay, Velocity
from talent_pipeline.trajectory.models.place_mixture import PlaceMixture
from talent_pipeline.trajectory.prediction import TrajectoryModel
from talent_pipeline.trajectory.tracks import Tracks


def all_models(seed: int, external: Tracks | None) -> dict[str, TrajectoryModel]:
    """Unfitted models by name. The baseline comes first, so it wins a tie."""
    models = (Stay(), Velocity(), Markov(), GaussianMixture(), GatedGRU(seed, external), PlaceMixture(seed))
    return {model.name: model for model in models}
