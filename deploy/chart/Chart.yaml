# Made by `make generate`. Do not edit.
apiVersion: v2
name: kfleet
description: A multicluster batch dispatcher that speaks Kueue's API
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: '>=1.31.0-0'
