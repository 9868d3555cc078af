"""Three single-node clusters with real kubelets and containers, in namespaces of their own.

    supervisor   On the machine. It owns the cgroups, and removes them when the hub has ended.
      hub        The first process of new network, mount, PID, UTS, IPC and cgroup namespaces.
                 It has a bridge and an image registry, and no link to the machine's network.
        node     One for each cluster, again in namespaces of its own: a control plane,
                 containerd, the kubelet, kube-proxy and CoreDNS.

The tests, kubectl, Helm and `kfleet` run in the hub's namespaces. All state is on a tmpfs there,
so the kernel discards it with the hub. Only `downloads` uses the machine's network.
"""
