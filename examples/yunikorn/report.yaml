apiVersion: v1
kind: Pod
metadata:
  name: report
  namespace: batch-finance
  labels:
    yunikorn.apache.org/queue: root.finance
spec:
  containers:
  - name: report
    image: report:2.0
