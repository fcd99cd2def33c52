"""The last stage: an answer to a form's question fills its slot, and is not refused."""

import numpy as np

from jaxintent.entities.forms import FormFiller, Reading
from jaxintent.pipeline.calibration import logarithm, softmax
from jaxintent.pipeline.stages import Messages
from jaxintent.text.predictions import Analysis

# A message is typical of its intent if its in-scope score beats this share of in-scope text,
# and the intent has this confidence.
TYPICAL_SHARE, _TYPICAL_CONFIDENCE = 0.3, 0.8


def fill_forms(
    found: Analysis,
    messages: Messages,
    classes: np.ndarray,
    threshold: float,
    typical: float,
    is_narrowed: bool,
) -> None:
    """Changes `found` in place. An answer gets the likeliest intent that has its slot.

    Where the caller has narrowed the intents to `classes`, their slots' values are answers too.
    """
    forms, labels = messages.forms, classes.astype(str)
    filler = FormFiller(forms, messages.rules, messages.splitter, messages.values)
    slots = forms.slots_of(labels.tolist()) if is_narrowed else []
    for row, (text, expect) in enumerate(zip(messages.texts, messages.expect, strict=True)):
        score = found.familiarity[row]
        intent = str(labels[found.probabilities[row].argmax()]) if score >= threshold else None
        is_typical = score >= typical and found.probabilities[row].max() >= _TYPICAL_CONFIDENCE
        reading = Reading(text, found.entities[row], intent, bool(is_typical))
        answer = filler.answer(reading, expect) if expect else None
        if (
            slots
            and not (answer and answer.slots)
            and (listed := filler.listed(reading, slots)).slots
        ):
            answer = listed
        if answer is None:
            continue
        found.entities[row] = answer.entities
        if answer.slots:
            found.familiarity[row] = max(score, np.nextafter(score.dtype.type(threshold), np.inf))
            owners = np.isin(labels, [i for s in answer.slots for i in forms.intents.get(s, ())])
            if owners.any() and not owners[found.probabilities[row].argmax()]:
                logits = np.where(owners, logarithm(found.probabilities[row]), -np.inf)
                found.probabilities[row] = softmax(logits[None])[0]
