apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
  namespace: team-a
spec:
  selector:
    matchLabels:
      app: agent
  template:
    metadata:
      labels:
        app: agent
        tier: standard
        billing: tenants
        yunikorn.apache.org/app-id: yunikorn-team-a-autogen
        applicationId: yunikorn-team-a-autogen
      annotations:
        example.com/owner: platform
        example.com/zone: a
        original-image.podgate.dev/agent: agent:1
        yunikorn.apache.org/allow-preemption: "true"
    spec:
      hostPID: true
      containers:
      - name: agent
        image: mirror.example/hub/library/agent:1
        resources:
          requests:
            cpu: 100m
          limits:
            memory: 256Mi
        imagePullPolicy: Always
        env:
        - name: TZ
          value: UTC
        - name: NODE
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        securityContext:
          appArmorProfile:
            type: Localhost
            localhostProfile: agent
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          seccompProfile:
            type: RuntimeDefault
      schedulerName: yunikorn
      tolerations:
      - key: spot
        operator: Exists
        effect: NoExecute
        tolerationSeconds: 60
      - key: gpu
        value: small
      nodeSelector:
        disk: ssd
        pool: tenants
      imagePullSecrets:
      - name: mirror
---
apiVersion: example.com/v1
kind: Task
metadata:
  name: report
  namespace: team-b
spec:
  worker:
    spec:
      containers:
      - name: report
        image: mirror.example/hub/library/report:1
        resources:
          requests:
            cpu: 100m
          limits:
            memory: 256Mi
        imagePullPolicy: Always
        env:
        - name: TZ
          value: UTC
        - name: NODE
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        securityContext:
          appArmorProfile:
            type: RuntimeDefault
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          runAsNonRoot: true
          seccompProfile:
            type: RuntimeDefault
      schedulerName: yunikorn
      tolerations:
      - key: spot
        operator: Exists
        effect: NoExecute
        tolerationSeconds: 60
      - key: gpu
        value: small
      nodeSelector:
        disk: ssd
        pool: tenants
      imagePullSecrets:
      - name: mirror
    metadata:
      labels:
        tier: standard
        billing: tenants
        yunikorn.apache.org/app-id: yunikorn-team-b-autogen
        applicationId: yunikorn-team-b-autogen
      annotations:
        example.com/owner: platform
        example.com/zone: a
        original-image.podgate.dev/report: report:1
        yunikorn.apache.org/allow-preemption: "true"
