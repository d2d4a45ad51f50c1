"""Opens the teachers of `bootstrap`, and settles which encoder its students get."""

from copy import copy
from pathlib import Path
from typing import Any

from lingstruct.bootstrapping.teachers import TASKS
from lingstruct.encoder.encoder import DEFAULT_ENCODER, Encoder
from lingstruct.encoder.placing import place_transformers
from lingstruct.errors import InputError
from lingstruct.models.model import Model
from lingstruct.pipeline.loading import load

STUDENTS = ("linear", "encoder")


def read_teachers(given: list[Any], student: str, n_threads: int | None) -> dict[str, Model]:
    """By their names in the report."""
    if student not in STUDENTS:
        raise ValueError(f"`student` must be {' or '.join(STUDENTS)}; got {student!r}")
    if student == "encoder" and not given:
        given = ["multilingual"]
    teachers: dict[str, Model] = {}
    for number, item in enumerate(given, 1):
        name = f"{number}" if isinstance(item, Model) else Path(item).name
        teacher = item if isinstance(item, Model) else load(item, n_threads=n_threads)
        teacher.check_fitted()
        path = None if isinstance(item, Model) else item
        if not TASKS.keys() & set(teacher.writes):
            raise InputError(f"a {teacher.kind} that predicts no tags, trees or entities cannot be a `teacher`", path)
        if teacher.reads:
            needs = " and ".join(teacher.reads)
            raise InputError(f"a `teacher` must read plain words, but this one needs {needs}; give a pipeline", path)
        teachers[f"{name} ({number})" if name in teachers else name] = teacher
    return teachers


def with_encoders(
    teachers: dict[str, Model],
    sources: list[Model],
    student: str,
    name: Any,
    device: str | None,
    precision: str | None,
    n_threads: int | None,
) -> tuple[dict[str, Model], list[Model], Encoder | None]:
    """The models with their encoders found at `name` and run on the `device`; and the students' encoder, if any."""
    copies = {model: copy(model) for model in [*teachers.values(), *sources]}
    placed = [place_transformers(model, name, device, precision) for model in copies.values()]
    if student == "linear" and name is not None and not any(placed):
        raise InputError('`encoder` applies only to a model that has one, or with `student="encoder"`')
    teachers, encoder = {title: copies[model] for title, model in teachers.items()}, None
    if student == "encoder":
        owned = (getattr(teacher, "encoder", None) for teacher in teachers.values())
        encoder = copy(next(filter(None, owned), Encoder(name or DEFAULT_ENCODER, n_threads=n_threads)))
        place_transformers(encoder, None, device, precision)
    return teachers, [copies[model] for model in sources], encoder
