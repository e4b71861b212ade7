"""A sentence's mood, and a model that can only predict."""

from collections import Counter, defaultdict
from pathlib import Path

from skimcoat.models.protocols import Learner
from skimcoat.models.structures import Unit
from skimcoat.models.tasks.codec import Codec
from skimcoat.models.tasks.editor import Editor
from skimcoat.models.tasks.names import read_name
from skimcoat.models.tasks.task import Task


class MoodCodec(Codec):
    """In JSON a label is a name. Inside, it is one unit over the whole sentence."""

    def read(self, value, tokens):
        return Unit(0, len(tokens), read_name(value, "mood"))

    def write(self, label):
        return label.name

    def units(self, label):
        return [label]

    def from_units(self, units, tokens):
        [label] = units
        return label


class Mood(Task):
    name = "mood"
    title = "Mood"
    summary = "Is the sentence glad or sad?"
    default_model = "memory"
    codec = MoodCodec()


class EditedMood(Mood):
    name = "edited-mood"
    title = "Mood, with an editor"
    editor = Editor.from_file(name, Path(__file__).parent / "static" / "mood.js")


TASKS = (Mood, EditedMood)


class MemoryModel:
    def __init__(self, task, corpus, labels):
        self.codec, self.votes = task.codec, defaultdict(Counter)
        self.overall = Counter(label.name for label in labels)
        for sentence, label in zip(corpus, labels, strict=True):
            for word in sentence.tokens:
                self.votes[word][label.name] += 1

    def predict(self, corpus):
        return [self.codec.read(self._mood(sentence.tokens), sentence.tokens) for sentence in corpus]

    def _mood(self, words):
        """Only the words that have always had one mood vote."""
        sure = (self.votes[word] for word in words if len(self.votes[word]) == 1)
        return (sum(sure, Counter()) or self.overall).most_common(1)[0][0]


class Memory(Learner):
    name = "memory"
    summary = "Remembers the mood of each word."
    tasks = ("mood", "edited-mood")
    model_class = MemoryModel
    window = 1000

    def fit(self, task, corpus, labels):
        return MemoryModel(task, corpus, labels)
