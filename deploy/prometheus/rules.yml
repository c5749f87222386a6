# Every server reports the whole fleet, hence the max. A host that is silenced in clfleet is silenced here too.
groups:
  - name: clfleet-fleet
    rules:
      - alert: ClfleetDeviceBroken
        expr: >-
          max by (host, device, kind) (clfleet_device_findings{state="open", kind=~"failure|health"}) > 0
          unless on (host) clfleet_host_silenced_until_timestamp_seconds
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} has an open {{ $labels.kind }} finding"
      - alert: ClfleetDeviceSlow
        expr: >-
          max by (host, device, kind) (clfleet_device_findings{state="open", kind=~"outlier|regression|unstable"}) > 0
          unless on (host) clfleet_host_silenced_until_timestamp_seconds
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.host }} {{ $labels.device }} has an open {{ $labels.kind }} finding"
      - alert: ClfleetDriverRegression
        expr: max(clfleet_findings{state="open", kind="driver_regression"}) > 0
        labels: { severity: warning }
        annotations:
          summary: "A driver has made devices slower"
      - alert: ClfleetRolloutHeld
        expr: max by (model, subject, version_to) (clfleet_rollout_devices{decision="hold"}) > 0
        labels: { severity: warning }
        annotations:
          summary: "Hold {{ $labels.subject }} {{ $labels.version_to }} on {{ $labels.model }}"
      - alert: ClfleetHostSilent
        expr: >-
          max by (host) (clfleet_device_findings{state="open", kind="silent"}) > 0
          unless on (host) clfleet_host_silenced_until_timestamp_seconds
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.host }} has stopped reporting"

  - name: clfleet-server
    rules:
      - alert: ClfleetServerDown
        expr: up{job="clfleet"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} or its database does not answer, or the token has ended"
      - alert: ClfleetServerErrors
        expr: sum by (instance) (rate(clfleet_http_requests_total{status=~"5.."}[10m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps failing requests"
      - alert: ClfleetAnalysisStalled
        expr: time() - max(clfleet_analysis_timestamp_seconds) > 3600
        labels: { severity: warning }
        annotations:
          summary: "Findings are over an hour old"
      - alert: ClfleetAnalysisTrouble
        expr: max(clfleet_analysis_troubles) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Some findings may be out of date; the dashboard says why"
      - alert: ClfleetAlertsStuck
        expr: max(clfleet_alerts_waiting) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "A destination takes no alerts"
      - alert: ClfleetTokenExpiring
        expr: max(clfleet_tokens_expiring) > 0
        labels: { severity: info }
        annotations:
          summary: "A token in use ends within two weeks; see 'clfleet-server token list'"
