"""The report's sentences about a confusion matrix.

A matrix is (M, M), with a row for each true class and a column for each predicted one.
"""

import numpy as np

from bovw.support.text import listed


def about_confusion(confusion: np.ndarray, classes: list[str]) -> list[str]:
    """A paragraph on the easiest and hardest classes, the most confused pair and a common error."""
    errors = confusion - np.diag(confusion.diagonal())
    if not errors.any():
        return ["Every picture was classified correctly, so no two classes are confused."]
    sentences = [
        *_easiest_and_hardest(confusion, classes),
        _most_confused_pair(errors, classes),
        *_commonest_wrong_answer(errors, classes),
    ]
    return [" ".join(sentences)]


def most_confused(confusion: np.ndarray) -> list[list[int]]:
    """The pairs [a, b] of class numbers that are confused most often. Several pairs may tie.

    Taking a for b and b for a count together. The list is empty if no pair has two errors.
    """
    both_ways = np.triu(confusion + confusion.T, 1)
    if both_ways.max() < 2:
        return []
    return np.argwhere(both_ways == both_ways.max()).tolist()


def times(count: int) -> str:
    """How often something happened, in words: "once", "twice" or "3 times"."""
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _easiest_and_hardest(confusion: np.ndarray, classes: list[str]) -> list[str]:
    tested = np.flatnonzero(confusion.sum(axis=1))
    accuracy = confusion.diagonal()[tested] / confusion.sum(axis=1)[tested]
    if accuracy.min() == accuracy.max():
        return [f"Every tested class has the same accuracy, {accuracy[0]:.0%}."]
    sentences = []
    for extreme, level in (("easiest", accuracy.max()), ("hardest", accuracy.min())):
        names = [classes[number] for number in tested[accuracy == level]]
        subject = "class is" if len(names) == 1 else "classes are"
        sentences.append(f"The {extreme} {subject} {listed(names)}, with {level:.0%} correct.")
    return sentences


def _most_confused_pair(errors: np.ndarray, classes: list[str]) -> str:
    pairs = most_confused(errors)
    if not pairs:
        return "No two classes are confused more than once."
    a, b = pairs[0]
    if errors[a, b] < errors[b, a]:  # the commoner direction is named first
        a, b = b, a
    lead = "No pair is confused more than" if len(pairs) > 1 else "The pair most often confused is"
    reverse = "but never the reverse"
    if errors[b, a]:
        reverse = f"and the reverse happens {times(errors[b, a])}"
    return (
        f"{lead} {classes[a]} and {classes[b]}: {classes[a]} is taken for {classes[b]} "
        f"{times(errors[a, b])}, {reverse}."
    )


def _commonest_wrong_answer(errors: np.ndarray, classes: list[str]) -> list[str]:
    """A sentence on the class that is most often predicted wrongly.

    There is none if two classes tie, or if all those errors come from one true class.
    """
    wrong_answers = errors.sum(axis=0)
    top = wrong_answers.argmax()
    is_tied = np.count_nonzero(wrong_answers == wrong_answers[top]) > 1
    if is_tied or np.count_nonzero(errors[:, top]) < 2:
        return []
    return [
        f"When the model errs, its most common answer is {classes[top]}, which draws "
        f"{wrong_answers[top]} of the {errors.sum()} errors."
    ]
