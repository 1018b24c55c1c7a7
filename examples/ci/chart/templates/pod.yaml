apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}
spec:
  hostNetwork: {{ .Values.hostNetwork }}
  containers:
    - name: api
      image: {{ .Values.image | quote }}
