apiVersion: v2
name: clfleet
description: Measures every GPU of a cluster while no pod has it, and says which devices and drivers are bad.
version: 0.2.0
kubeVersion: ">= 1.25.0-0"
