"""What scikit-learn asks of every selector."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from gridseer.arrays import BoolArray


class SupervisedSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """A selector whose `fit` needs a target and sets `support_`."""

    support_: BoolArray

    def _get_support_mask(self) -> BoolArray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
