"""The machinery that runs controllers, after the pattern of controller-runtime.

    informer caches -> event handlers -> work queue -> decide(key, now) -> actions -> executor

Start with `declaration`, which defines a `Controller`. `runner` runs one controller, `runtime` runs
a process's list of them, and `executor` carries out their actions. `cluster`, `informer` and
`cache` keep the objects that decisions read.
"""
