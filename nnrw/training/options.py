"""How a model is trained. Commands and calls all take these options."""

from dataclasses import dataclass

from nnrw.base.errors import NnrwError
from nnrw.networks.networks import RECIPES

MAX_REPLICAS = 1000


@dataclass(frozen=True)
class TrainingOptions:
    recipe: str = "default"
    replicas: int = 20
    seed: int = 1
    device: str = "cpu"
    inputs: int | None = None
    """The paper's recipe: at how many scales its network samples q_acc."""
    max_steps: int | None = None
    """The paper's recipe: the cap on Adam steps."""

    def __post_init__(self) -> None:
        if self.recipe not in RECIPES:
            raise NnrwError(f"the recipe is {' or '.join(RECIPES)}, not {self.recipe!r}")
        if self.recipe != "paper" and (self.inputs or self.max_steps):
            raise NnrwError("the number of inputs and the step cap belong to the paper's recipe")
        if not 2 <= self.replicas <= MAX_REPLICAS:
            raise NnrwError(
                f"the number of replicas must be from 2 to {MAX_REPLICAS}, not {self.replicas}"
            )


DEFAULTS = TrainingOptions()
