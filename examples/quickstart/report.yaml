# Meets `restricted`, so podgate has nothing to say.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: report
spec:
  schedule: "0 6 * * *"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: report
              image: busybox:1.37
              command: [date]
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
