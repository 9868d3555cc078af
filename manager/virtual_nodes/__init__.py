"""Shows workers' pods on the manager, so that kubectl and other clients can reach them.

`setup.py` is the way in. `nodes.py` keeps a virtual Node for each worker, and `mirrors.py` a mirror
for each marked remote pod. `kubelet.py` answers for those Nodes' kubelets, to the callers that
`callers.py` lets in and with the certificate of `certificate.py`.

Nothing flows from a mirror to its worker, with one exception: `deletions.py` passes on a deletion
that a user asks for. Dispatch never reads a mirror or a virtual Node.

`plain_pods.py` runs users' own Pods on workers. Each of those is its own mirror.
"""
