"""Classifier and Regressor: training as scikit-learn's tools expect it."""

import inspect
import numbers
import textwrap
import warnings
from collections.abc import Mapping
from typing import Any, Optional, TypeVar

import numpy as np

from ffnn import frames, keywords, training
from ffnn.calls import warn
from ffnn.columns import Array, array_of, is_missing, library_of
from ffnn.few import Raw
from ffnn.frames import Frame
from ffnn.model import FilePath, Model

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.exceptions import DataConversionWarning, NotFittedError
    from sklearn.metrics import r2_score
    from sklearn.utils import check_random_state
except ImportError as error:
    raise ImportError("ffnn.Classifier and ffnn.Regressor need scikit-learn: "
                      "pip install scikit-learn") from error

Self = TypeVar("Self", bound="Estimator")
ALIASES = {"random_state": "seed", "verbose": "progress"}  # scikit-learn's names
PARAMETERS = [*keywords.TABLE, *ALIASES]
HELP = {**{keyword: about["help"] for keyword, about in keywords.TABLE.items()},
        "progress": "Draw a progress bar, and print the metrics and any hints at the end.",
        "tries": "Candidates of your own, in place of the recipes: a list of dicts of keywords.",
        "init_from": "A model to start from, such as another estimator's model_, or its path.",
        "class_weight": "With 'balanced', every class counts the same; a dict weighs each.",
        **{alias: f"scikit-learn's name for {keyword}." for alias, keyword in ALIASES.items()}}
KEYWORDS_HELP = "\n\nWhat is left at None is chosen from the data.\n\nParameters\n----------\n" + \
    "\n".join(f"{keyword}\n{textwrap.indent(textwrap.fill(HELP[keyword], 76), '    ')}"
              for keyword in PARAMETERS)


def weigh_by_class(weights: Mapping[Any, float], y: Any, sample_weight: Any) -> Array:
    labels = np.asarray(y).tolist()
    classes = {label for label in labels if not is_missing(label)}
    if weights.keys() - classes and classes - weights.keys():  # a fold may just lack a class
        raise ValueError(f"class_weight names {[*weights.keys() - classes]}, which y lacks, and "
                         f"leaves out {sorted(classes - weights.keys(), key=str)[:10]}")
    by_class = np.array([weights.get(label, 1) for label in labels], float)
    return by_class if sample_weight is None else by_class * np.asarray(sample_weight)


class Estimator(BaseEstimator):
    model_: Model
    threads: Optional[int]
    class_weight: Any
    init_from: Any

    def __init__(self, **options: Any) -> None:
        keywords.check_known(options, PARAMETERS, type(self).__name__)
        self.__dict__.update({**dict.fromkeys(PARAMETERS), **options})

    # scikit-learn, help() and editors find the parameters here.
    setattr(__init__, "__signature__", inspect.Signature([
        inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD),
        *(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
          for name in PARAMETERS)]))

    # The keyword `transform` is no attribute, or scikit-learn would take this for a transformer.
    @property
    def transform(self) -> Any:
        raise AttributeError("an estimator has no transform; get_params has the keyword's value")

    @transform.setter
    def transform(self, value: Any) -> None:
        self.__dict__["transform"] = value

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: self.__dict__[name] for name in self._get_param_names()}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _more_tags(self) -> dict[str, Any]:
        """For scikit-learn before 1.6."""
        return {"allow_nan": True}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _options(self) -> dict[str, Any]:
        given = {keyword: self.__dict__[keyword] for keyword in PARAMETERS}
        if given["random_state"] is not None and \
                not isinstance(given["random_state"], numbers.Integral):
            given["random_state"] = check_random_state(given["random_state"]).randint(2 ** 31)
        given["verbose"] = bool(given["verbose"]) or None
        for alias, keyword in ALIASES.items():
            value = given.pop(alias)
            given[keyword] = value if given[keyword] is None else given[keyword]
        del given["init_from"]
        return keywords.options_of(given)

    def _read_targets(self, y: Any) -> tuple[str, Any]:
        """Returns the task, and the targets to train on."""
        raise NotImplementedError

    def _note_targets(self, model: Model, y: Any) -> None:
        raise NotImplementedError

    def fit(self: Self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, *,
            validation_data: Any = None, test_data: Any = None) -> Self:
        """Trains a new model. Rows of one of the `groups` are held out together. `validation_data`
        is (X, y) to validate on in place of a share of the rows, and `test_data` is scored once."""
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is "
                             "None")
        X = frames.as_table(X)
        task, y = self._read_targets(y if library_of(y) or frames.names_of(y) else array_of(y))
        start = training.starting_model(self.init_from)
        inputs = training.inputs_of(X, start)
        options = {**self._options(), "task": task}
        if isinstance(self.class_weight, Mapping) and task == "classification":
            del options["class-weight"]
            frames.warn_of_other_orders(X, sample_weight=sample_weight)
            sample_weight = weigh_by_class(self.class_weight, y, sample_weight)
        run = training.Training(options, start, inputs)
        model = run.run(X, y, sample_weight, groups, validation_data, test_data)
        self._note_targets(model, y)
        self.model_, self.hints_, self.n_features_in_ = model, run.notes, inputs.width
        self._inputs = inputs
        self._keeps_columns = model.input_names == (
            inputs.names or frames.elements(training.BLOCK, inputs.width))
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(label, str) for label in frames.names_of(X) or [None]):
            self.feature_names_in_ = np.array(inputs.names, object)
        return self

    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first")
        self.model_.threads = self.threads
        return self.model_

    def _frame(self, X: Any) -> Frame:
        named = self._inputs.of(frames.as_table(X), type(self).__name__)
        return Frame("X", self.model_._used(named))

    def _raw(self, X: Any) -> Optional[Raw]:
        few = self.model_._few
        raw = self._keeps_columns and few.by_position(X) or self._inputs.names and few.by_name(X)
        return raw if raw and raw[1] else None  # scikit-learn has no lone rows

    def _run(self, X: Any, with_deviations: bool = False) -> tuple[Array, Optional[Array]]:
        model = self._model()
        return model._run_few(self._raw(X), with_deviations) or \
            model._run_frame(self._frame(X), with_deviations)

    def jacobian(self, X: Any) -> Array:
        """[rows, outputs, inputs], for the inputs in `model_.input_names`."""
        slopes = self._model()._differentiate_few(self._raw(X))
        return self.model_._differentiate(self._frame(X)) if slopes is None else slopes

    @property
    def info(self) -> dict[str, Any]:
        """The model's columns, its settings with all that was chosen, and its metrics."""
        return self._model().info

    def save(self, path: FilePath) -> None:
        """Writes the model file that ffnn.load, the programs and the library read."""
        self._model().save(path)


class Regressor(RegressorMixin, Estimator):
    __doc__ = "A neural network that predicts one or several quantities." + KEYWORDS_HELP

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _more_tags(self) -> dict[str, Any]:
        return {"multioutput": True}

    def _read_targets(self, y: Any) -> tuple[str, Any]:
        return "regression", y

    def _note_targets(self, model: Model, y: Any) -> None:
        self._is_flat = frames.names_of(y) is None and np.ndim(y) == 1

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Shaped as y was. With `return_std`, also the standard deviations, which a model has if it
        was trained with loss="gaussian", folds or preset="best"."""
        outputs, deviations = self._run(X, return_std)
        return self.model_._quantities(outputs, deviations, self._is_flat)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """r2. Dates and durations are compared as seconds."""
        names = [column["name"] for column in self._model()._info["targets"]]
        targets = training.in_order(frames.target_columns(y, []), frames.names_of(y) or [], names)
        columns = [frames.read(name, values) for name, values in targets]
        truth = y if any(column.texts for column in columns) else \
            np.column_stack([column.values for column in columns])
        return float(r2_score(truth, self._run(X)[0], sample_weight=sample_weight))


def different_labels(y: Any) -> Array:
    """Sorted, in the type that they have, and without the missing."""
    for drop in "dropna", "drop_nulls", "drop_null", "compressed":  # else integers become floats
        y = getattr(y, drop)() if hasattr(y, drop) else y
    values = np.asarray(y)
    if values.dtype.kind != "O":
        labels = np.unique(values)
        return labels[labels == labels]
    present = [label for label in set(values.tolist()) if not is_missing(label)]
    are_numbers = all(isinstance(label, (numbers.Real, np.bool_)) for label in present)
    try:
        return np.array(sorted(present), None if are_numbers else object)
    except TypeError:
        return np.array(sorted(present, key=str), object)


class Classifier(ClassifierMixin, Estimator):
    __doc__ = ("A neural network that predicts a class, or for several columns of 0 and 1, a label "
               "for each." + KEYWORDS_HELP)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _more_tags(self) -> dict[str, Any]:
        return {"multilabel": True}

    def _read_targets(self, y: Any) -> tuple[str, Any]:
        is_table = frames.names_of(y) is not None
        if is_table or np.ndim(y) == 2:
            if frames.width_of(y) != 1:
                return "multilabel", y
            warnings.warn("A column-vector y was passed when a 1d array was expected. Please "
                          "change the shape of y to (n_samples,).", DataConversionWarning, 3)
            y = frames.by_name(y)[0][1] if is_table else y[:, 0]
        labels = different_labels(y)
        if labels.dtype.kind == "f" and (labels != np.rint(labels)).any():
            raise ValueError("Unknown label type: continuous. For a quantity, use ffnn.Regressor")
        return "classification", y

    def _note_targets(self, model: Model, y: Any) -> None:
        """Labels that C takes for one class, such as Oslo and OSLO, go by the first of them."""
        self._order: Optional[Array] = None
        if model.classes is None:
            self.classes_ = np.arange(len(model.output_names))
            self._label_type = np.asarray(y).dtype
            return
        labels = different_labels(y)
        found = model._outputs_of(labels)
        outputs, firsts = np.unique(found, return_index=True)
        outputs, firsts = outputs[outputs >= 0], firsts[outputs >= 0]
        merged = np.delete(labels, [*firsts, *np.flatnonzero(found < 0)]).tolist()
        if merged:
            warn(f"these labels are other spellings of a class, and are predicted as it: {merged}")
        if len(outputs) < len(model.classes):  # it began from a model that has other classes too
            self.classes_ = model.classes
            return
        self.classes_ = labels[np.sort(firsts)]
        if (np.diff(firsts) < 0).any():
            self._order = np.argsort(firsts)

    def predict_proba(self, X: Any) -> Array:
        """[rows, classes], in the order of `classes_`."""
        outputs = self._run(X)[0]
        return outputs if self._order is None else outputs[:, self._order]

    def predict_log_proba(self, X: Any) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def jacobian(self, X: Any) -> Array:
        """[rows, classes, inputs], for the inputs in `model_.input_names`."""
        slopes = super().jacobian(X)
        return slopes if self._order is None else slopes[:, self._order]

    def predict(self, X: Any) -> Array:
        probabilities = self.predict_proba(X)
        if self.model_.classes is None:
            return (probabilities >= 0.5).astype(self._label_type)
        return self.classes_[probabilities.argmax(1)]
