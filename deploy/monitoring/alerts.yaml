# Prometheus alert rules for Quorate. For the Prometheus operator, put them under the spec of a PrometheusRule.
groups:
  - name: quorate
    rules:
      - alert: QuorateHasNoLeader
        expr: absent(quorate_leader == 1)
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "No Quorate operator is leading, so no cluster is being healed or watched."}
      # A stopped cluster is Ready, unless a gate holds an edit of it.
      - alert: EtcdClusterUnavailable
        expr: |
          quorate_cluster_condition{condition="Available"} == 0
          and ignoring(condition) quorate_cluster_condition{condition="Initialized"} == 1
          and ignoring(condition) quorate_cluster_condition{condition="Ready"} == 0
          unless ignoring(condition) (quorate_cluster_condition{condition="Held"} == 1 and ignoring(condition) quorate_cluster_stopped)
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.namespace }}/{{ $labels.cluster }} has no quorum, or the operator cannot reach it."}
      - alert: EtcdClusterStalled
        expr: quorate_cluster_condition{condition="Stalled"} == 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.namespace }}/{{ $labels.cluster }} makes no progress: run quorate explain."}
      - alert: EtcdChangeHeldForLong
        expr: time() - quorate_cluster_held_since_timestamp_seconds > 14 * 86400
        labels: {severity: info}
        annotations: {summary: "Gates have held a change to {{ $labels.namespace }}/{{ $labels.cluster }} for two weeks: run quorate explain."}
      - alert: EtcdDatabaseNearlyFull
        expr: quorate_cluster_database_bytes{kind="in-use"} / ignoring(kind) quorate_cluster_database_bytes{kind="quota"} > 0.8
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.namespace }}/{{ $labels.cluster }} uses over 80% of its quota."}
      - alert: EtcdBackupOverdue
        expr: quorate_cluster_condition{condition="BackedUp"} == 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.namespace }}/{{ $labels.cluster }} is not backed up on schedule."}
      - alert: EtcdBackupDoesNotRestore
        expr: quorate_cluster_condition{condition="BackupVerified"} == 0
        for: 2h
        labels: {severity: warning}
        annotations: {summary: "The latest backup of {{ $labels.namespace }}/{{ $labels.cluster }} has not been seen to restore."}
      - alert: EtcdCertificateExpiring
        expr: quorate_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.certificate }} certificate of {{ $labels.namespace }}/{{ $labels.cluster }} expires within a week."}
      - alert: EtcdPolicyNotLoaded
        expr: quorate_policy_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The EtcdPolicy {{ $labels.policy }} does not load: see its Ready condition."}
      - alert: EtcdPolicyRefused
        expr: increase(quorate_guard_refusals_total[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The guard keeps refusing the policy {{ $labels.policy }} ({{ $labels.rule }})."}
