"""Models that carry their validation's verdict, which their files and calculators then hold."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from survcore.evaluation.review import Review
from survcore.evaluation.verdict import Verdict, verdict
from survcore.models.fitted import FittedModel


class JudgedModels(Mapping[str, FittedModel]):
    """The `plain` models by name, each with its own verdict.

    A verdict costs up to a tenth of a run, so it is made when its model is first asked for. The model then holds only
    the words, and nothing of the patients.
    """

    def __init__(self, plain: Mapping[str, FittedModel], review: Review | Callable[[], Review]) -> None:
        self.plain, self._review, self._judged = plain, review, dict[str, FittedModel]()

    @cached_property
    def review(self) -> Review:
        """Of the first model, beside the others."""
        return self._review() if callable(self._review) else self._review

    @cached_property
    def verdict(self) -> Verdict:
        """On the first model."""
        return verdict(self.review)

    def __getitem__(self, name: str) -> FittedModel:
        if name not in self._judged:
            model = self.plain[name]
            found = self.verdict if name == self.review.name else verdict(_alone(self.review, model))
            self._judged.setdefault(name, replace(model, verdict=str(found)))
        return self._judged[name]

    def __contains__(self, name: object) -> bool:
        return name in self.plain

    def __iter__(self) -> Iterator[str]:
        return iter(self.plain)

    def __len__(self) -> int:
        return len(self.plain)

    def __repr__(self) -> str:
        return repr(self.plain)


def unjudged(models: Mapping[str, FittedModel]) -> Mapping[str, FittedModel]:
    """The same models, for work that need not wait for their verdicts."""
    return models.plain if isinstance(models, JudgedModels) else models


def _alone(review: Review, model: FittedModel) -> Review:
    held_out = {name: each for name, each in review.held_out.items() if name == model.name}
    titles = {model.name: model.title}
    return replace(review, titles=titles, held_out=held_out, rivals={}, constant_effects=model.constant_effects)
