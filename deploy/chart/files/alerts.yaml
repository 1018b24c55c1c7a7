groups:
  - name: podgate
    rules:
      - alert: PodgateDown
        expr: absent(podgate_build_info)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No podgate replica answers. Pods are refused, or in warn mode go unchecked.
      - alert: PodgateCallsFailing
        expr: sum by (name) (rate(apiserver_admission_webhook_rejection_count{name=~".+\\.podgate\\.dev", error_type="calling_webhook_error"}[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The API server cannot call {{ $labels.name }}.
      - alert: PodgateCallsFailingOpen
        expr: sum by (name) (rate(apiserver_admission_webhook_fail_open_count{name=~".+\\.podgate\\.dev"}[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The API server cannot call {{ $labels.name }}, and admits those requests unchecked.
      - alert: PodgateWebhookMissing
        expr: max by (namespace, kind) (podgate_webhook_configuration_present) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: podgate's {{ $labels.kind }} is gone, so its policies are not applied.
      - alert: PodgatePermissionMissing
        expr: max by (namespace) (podgate_missing_permissions) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A policy reads what podgate may not. `podgate status` prints the rule to grant.
      - alert: PodgatePolicyBroken
        expr: max by (namespace, source) (podgate_policy_broken) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} does not load. Its status and podgate's log say why."
      - alert: PodgateCertificateExpiring
        expr: min by (namespace, certificate) (podgate_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 30m
        labels: {severity: critical}
        annotations:
          summary: podgate's {{ $labels.certificate }} certificate expires in {{ $value | humanizeDuration }}.
      - alert: PodgateWatchFailing
        expr: podgate_failing_watches > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} cannot watch the cluster, and answers from what it last saw."
      - alert: PodgateNoLeader
        expr: max by (namespace) (podgate_leader) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No replica holds the Lease, so certificates are not rotated and statuses not written.
      - alert: PodgateRefusingRequests
        expr: sum by (namespace, code) (rate(podgate_refused_requests_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: podgate answers requests with HTTP {{ $labels.code }}.
      - alert: PodgateLookUpsFailing
        expr: sum by (namespace, source) (rate(podgate_failed_look_ups_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: podgate's questions to {{ $labels.source }} fail. Its log says why.
      - alert: PodgateSlow
        expr: histogram_quantile(0.99, sum by (namespace, le) (rate(podgate_decision_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One decision in a hundred takes more than a second.
      - alert: PodgateExceptionExpiring
        expr: min by (namespace, exception) (podgate_exception_expiry_timestamp_seconds) - time() > 0 < 14 * 86400
        labels: {severity: info}
        annotations:
          summary: PolicyException {{ $labels.exception }} expires in {{ $value | humanizeDuration }}.
      - alert: PodgateDecisionLogDropping
        expr: rate(podgate_dropped_log_lines_total[5m]) > 0
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.pod }} decides faster than its log is read."
