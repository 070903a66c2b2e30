"""The models of which pairs link next. In each list the first always runs, and is taken where nothing tells."""

from talent_pipeline.links.corridors import Geography
from talent_pipeline.links.models.baselines import DecayedCount, EdgeBank, LastSnapshot
from talent_pipeline.links.models.boosted import Boosted
from talent_pipeline.links.models.gravity import FittedGravity, Gravity
from talent_pipeline.links.models.node2vec import Node2Vec
from talent_pipeline.links.models.recurrent import NETWORKS, Recurrent
from talent_pipeline.links.settings import LinksSettings
from talent_pipeline.links.snapshots import LinkModel

YEARS_READ = 5


def contact_models(settings: LinksSettings, seed: int) -> list[LinkModel]:
    networks = (Recurrent(name, settings, seed) for name in NETWORKS)
    return [DecayedCount(), LastSnapshot(), EdgeBank(), Boosted(seed), Node2Vec(), *networks]


def corridor_models(geography: Geography, settings: LinksSettings, seed: int) -> list[LinkModel]:
    """The last snapshot does not compete: it scores no closed corridor."""
    quiet = settings.quiet_years
    yearly = {"window": min(settings.window, YEARS_READ), "network_work": settings.network_work / 10}
    gravity = Gravity(geography), FittedGravity(geography, quiet, seed)
    networks = (Recurrent(name, settings.model_copy(update=yearly), seed) for name in NETWORKS)
    return [*gravity, EdgeBank(), DecayedCount(), Boosted(seed, geography, quiet), Node2Vec(), *networks]
