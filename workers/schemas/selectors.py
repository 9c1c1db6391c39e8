"""Feature selectors and their parameters."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from workers.schemas.base import Options

Share = Annotated[float, Field(ge=0, le=1)]


class NoSelector(Options):
    name: Literal["none"] = "none"


class _Search(Options):
    population: int = Field(260, ge=4, le=2000)
    iterations: int = Field(120, ge=1, le=5000)
    kappa: Share = Field(0.2, description="Fitness is kappa x kept / total + (1 - kappa) x error.")
    fitness: Literal["naive-bayes", "random-forest"] = Field(
        "naive-bayes", description="The paper's random forest is thousands of times slower."
    )
    trees: int = Field(25, ge=1, le=500, description="In the random-forest fitness.")


class Swarm(_Search):
    name: Literal["grey-wolf", "mayfly", "particle-swarm", "whale"]


class RedDeer(_Search):
    name: Literal["brda"]
    males: int = Field(20, ge=1, le=100)
    gamma: Share = Field(0.57, description="The share of males that are commanders.")
    alpha: Share = Field(1.0, description="The share of its own harem that a commander mates with.")
    beta: Share = Field(0.1, description="The share of one other harem that it mates with.")

    @model_validator(mode="after")
    def _leave_hinds(self) -> Self:
        if self.males >= self.population:
            raise ValueError(f"`males` ({self.males}) must be less than `population` ({self.population}).")
        return self


class Recursive(Options):
    name: Literal["recursive"]
    keep: float = Field(0.5, ge=0.01, le=1, description="The share of features to keep.")


class L1(Options):
    name: Literal["l1"]
    c: float = Field(0.1, gt=0, le=1000, description="Smaller keeps fewer features.")


class Tree(Options):
    name: Literal["tree"]
    trees: int = Field(100, ge=1, le=2000)


def _name_alone(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


SelectorOptions = Annotated[
    NoSelector | RedDeer | Swarm | Recursive | L1 | Tree,
    Field(discriminator="name"),
    BeforeValidator(_name_alone),
]
SELECTOR_NAMES = ("none", "brda", "grey-wolf", "mayfly", "particle-swarm", "whale", "recursive", "l1", "tree")
