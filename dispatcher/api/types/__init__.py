"""The types of Kubernetes objects, for mypy. They are listed in the generated `__init__.pyi`.

An object is the plain dict that its JSON parses to, so it keeps the fields that no type names.
Each type has two forms:

- `Workload` is read-only at every depth. Reads return it, because decisions share cached objects.
- `MutableWorkload` may be edited. `objects.editable(workload)` makes one, as a deep copy. It is
  accepted wherever a `Workload` is.

`Object` accepts every kind, and `AnyJob` is a Job, a JobSet or any other kind of job. Every key is
optional, so mypy checks a key's name and its value's type, but not that the key is present. The
key `_mutable` never exists: it only tells mypy what `editable` returns for that type.

At run time each of these names is `dict`, so importing them costs nothing.
"""


def __getattr__(name: str) -> type:
    if not name[0].isupper():
        raise AttributeError(name)
    return dict
