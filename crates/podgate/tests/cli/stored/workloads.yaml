apiVersion: apps/v1
kind: Deployment
metadata: {name: agent, namespace: team-a}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostPID: true
      containers: [{name: agent, image: "agent:1"}]
---
apiVersion: example.com/v1
kind: Task
metadata: {name: report, namespace: team-b}
spec:
  worker:
    spec:
      containers: [{name: report, image: "report:1"}]
