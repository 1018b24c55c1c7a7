# promtool test rules alerts.test.yaml
# Each alert is silent at first, and fires for its own series alone.
rule_files: [chart/files/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - series: 'podgate_build_info'
        values: 1 stale
    alert_rule_test:
      - alertname: PodgateDown
        eval_time: 0m
      - alertname: PodgateDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No podgate replica answers. Pods are refused, or in warn mode go unchecked."
  - interval: 1m
    input_series:
      - series: 'apiserver_admission_webhook_rejection_count{name="validate.podgate.dev", error_type="calling_webhook_error"}'
        values: 0+10x40
      - series: 'apiserver_admission_webhook_rejection_count{name="mutate.podgate.dev", error_type="no_error"}'
        values: 0+10x40
    alert_rule_test:
      - alertname: PodgateCallsFailing
        eval_time: 0m
      - alertname: PodgateCallsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, name: validate.podgate.dev}
            exp_annotations:
              summary: "The API server cannot call validate.podgate.dev."
  - interval: 1m
    input_series:
      - series: 'apiserver_admission_webhook_fail_open_count{name="system.validate.podgate.dev"}'
        values: 0+10x40
      - series: 'apiserver_admission_webhook_fail_open_count{name="other.example.com"}'
        values: 0+10x40
    alert_rule_test:
      - alertname: PodgateCallsFailingOpen
        eval_time: 0m
      - alertname: PodgateCallsFailingOpen
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, name: system.validate.podgate.dev}
            exp_annotations:
              summary: "The API server cannot call system.validate.podgate.dev, and admits those requests unchecked."
  - interval: 1m
    input_series:
      - series: 'podgate_webhook_configuration_present{kind="ValidatingWebhookConfiguration"}'
        values: 1 0x40
      - series: 'podgate_webhook_configuration_present{kind="MutatingWebhookConfiguration"}'
        values: 1x40
    alert_rule_test:
      - alertname: PodgateWebhookMissing
        eval_time: 0m
      - alertname: PodgateWebhookMissing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, kind: ValidatingWebhookConfiguration}
            exp_annotations:
              summary: "podgate's ValidatingWebhookConfiguration is gone, so its policies are not applied."
  - interval: 1m
    input_series:
      - series: 'podgate_missing_permissions'
        values: 0 1x40
    alert_rule_test:
      - alertname: PodgatePermissionMissing
        eval_time: 0m
      - alertname: PodgatePermissionMissing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "A policy reads what podgate may not. `podgate status` prints the rule to grant."
  - interval: 1m
    input_series:
      - series: 'podgate_policy_broken{source="files"}'
        values: 1x40
    alert_rule_test:
      - alertname: PodgatePolicyBroken
        eval_time: 0m
      - alertname: PodgatePolicyBroken
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, source: files}
            exp_annotations:
              summary: "files does not load. Its status and podgate's log say why."
  - interval: 1m
    input_series:
      - series: 'podgate_certificate_expiry_timestamp_seconds{certificate="serving"}'
        values: 88800x40
      - series: 'podgate_certificate_expiry_timestamp_seconds{certificate="ca"}'
        values: 9000000x40
    alert_rule_test:
      - alertname: PodgateCertificateExpiring
        eval_time: 0m
      - alertname: PodgateCertificateExpiring
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, certificate: serving}
            exp_annotations:
              summary: "podgate's serving certificate expires in 1d 0h 0m 0s."
  - interval: 1m
    input_series:
      - series: 'podgate_failing_watches{pod="a"}'
        values: 1x40
      - series: 'podgate_failing_watches{pod="b"}'
        values: 0x40
    alert_rule_test:
      - alertname: PodgateWatchFailing
        eval_time: 0m
      - alertname: PodgateWatchFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, pod: a}
            exp_annotations:
              summary: "a cannot watch the cluster, and answers from what it last saw."
  - interval: 1m
    input_series:
      - series: 'podgate_leader{pod="a"}'
        values: 1 0x40
      - series: 'podgate_leader{pod="b"}'
        values: 0x40
    alert_rule_test:
      - alertname: PodgateNoLeader
        eval_time: 0m
      - alertname: PodgateNoLeader
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "No replica holds the Lease, so certificates are not rotated and statuses not written."
  - interval: 1m
    input_series:
      - series: 'podgate_refused_requests_total{code="503"}'
        values: 0+10x40
    alert_rule_test:
      - alertname: PodgateRefusingRequests
        eval_time: 0m
      - alertname: PodgateRefusingRequests
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, code: "503"}
            exp_annotations:
              summary: "podgate answers requests with HTTP 503."
  - interval: 1m
    input_series:
      - series: 'podgate_failed_look_ups_total{source="the API server"}'
        values: 0+10x40
    alert_rule_test:
      - alertname: PodgateLookUpsFailing
        eval_time: 0m
      - alertname: PodgateLookUpsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, source: the API server}
            exp_annotations:
              summary: "podgate's questions to the API server fail. Its log says why."
  - interval: 1m
    input_series:
      - series: 'podgate_decision_duration_seconds_bucket{le="1.0"}'
        values: 0+5x40
      - series: 'podgate_decision_duration_seconds_bucket{le="2.5"}'
        values: 0+10x40
      - series: 'podgate_decision_duration_seconds_bucket{le="+Inf"}'
        values: 0+10x40
    alert_rule_test:
      - alertname: PodgateSlow
        eval_time: 0m
      - alertname: PodgateSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "One decision in a hundred takes more than a second."
  - interval: 1m
    input_series:
      - series: 'podgate_exception_expiry_timestamp_seconds{exception="soon"}'
        values: _ 87600x40
      - series: 'podgate_exception_expiry_timestamp_seconds{exception="past"}'
        values: 0x40
    alert_rule_test:
      - alertname: PodgateExceptionExpiring
        eval_time: 0m
      - alertname: PodgateExceptionExpiring
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: info, exception: soon}
            exp_annotations:
              summary: "PolicyException soon expires in 1d 0h 0m 0s."
  - interval: 1m
    input_series:
      - series: 'podgate_dropped_log_lines_total{pod="a"}'
        values: 0+10x40
    alert_rule_test:
      - alertname: PodgateDecisionLogDropping
        eval_time: 0m
      - alertname: PodgateDecisionLogDropping
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: info, pod: a}
            exp_annotations:
              summary: "a decides faster than its log is read."
