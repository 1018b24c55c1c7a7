apiVersion: v2
name: podgate
description: Decides which pods may run, and fills in what they leave out
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
keywords: [admission, pod-security, policy]
annotations:
  artifacthub.io/license: Apache-2.0
