# For `promtool test rules`. The cluster `stopped` has replicas: 0, which must raise nothing.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'quorate_cluster_condition{namespace="a",cluster="b",condition="Available"}', values: 0x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="b",condition="Initialized"}', values: 1x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="b",condition="Ready"}', values: 0x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="b",condition="Stalled"}', values: 1x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="b",condition="BackedUp"}', values: 0x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="stopped",condition="Available"}', values: 0x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="stopped",condition="Initialized"}', values: 1x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="stopped",condition="Ready"}', values: 1x90}
      - {series: 'quorate_cluster_database_bytes{namespace="a",cluster="b",kind="in-use"}', values: 90x90}
      - {series: 'quorate_cluster_database_bytes{namespace="a",cluster="b",kind="quota"}', values: 100x90}
      - {series: 'quorate_certificate_expiry_timestamp_seconds{namespace="a",cluster="b",certificate="peer"}', values: 86400x90}
      - {series: 'quorate_certificate_expiry_timestamp_seconds{namespace="a",cluster="b",certificate="peer-ca"}', values: 8640000x90}
      - {series: 'quorate_policy_ready{policy="p"}', values: 0x90}
      - {series: 'quorate_guard_refusals_total{hook="rollout",policy="p",rule="quorum"}', values: 0+1x90}
      - {series: 'quorate_leader', values: 1x10 0x80}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 0m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="QuorateHasNoLeader"}', value: 1}
          - {labels: '{alertname="EtcdClusterUnavailable"}', value: 1}
          - {labels: '{alertname="EtcdClusterStalled"}', value: 1}
          - {labels: '{alertname="EtcdDatabaseNearlyFull"}', value: 1}
          - {labels: '{alertname="EtcdBackupOverdue"}', value: 1}
          - {labels: '{alertname="EtcdCertificateExpiring"}', value: 1}
          - {labels: '{alertname="EtcdPolicyNotLoaded"}', value: 1}
          - {labels: '{alertname="EtcdPolicyRefused"}', value: 1}
  # A held cluster is not Ready. That raises nothing, whether it runs or is stopped, but a hold hides no outage.
  - interval: 1m
    input_series:
      - {series: 'quorate_cluster_condition{namespace="a",cluster="held",condition="Available"}', values: 1x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="held",condition="Initialized"}', values: 1x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="held",condition="Ready"}', values: 0x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="held",condition="Stalled"}', values: 0x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="held",condition="Held"}', values: 1x90}
      - {series: 'quorate_cluster_hold{namespace="a",cluster="held",gate="freeze"}', values: 1x90}
      - {series: 'quorate_cluster_held_since_timestamp_seconds{namespace="a",cluster="held"}', values: 0x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="stopped",condition="Available"}', values: 0x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="stopped",condition="Initialized"}', values: 1x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="stopped",condition="Ready"}', values: 0x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="stopped",condition="Stalled"}', values: 0x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="stopped",condition="Held"}', values: 1x90}
      - {series: 'quorate_cluster_stopped{namespace="a",cluster="stopped"}', values: 1x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="down",condition="Available"}', values: 1x74 0x15}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="down",condition="Initialized"}', values: 1x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="down",condition="Ready"}', values: 0x90}
      - {series: 'quorate_cluster_condition{namespace="a",cluster="down",condition="Held"}', values: 1x90}
      - {series: 'quorate_leader', values: 1x90}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples: []
      - expr: count by (alertname, cluster) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - {labels: '{alertname="EtcdClusterUnavailable",cluster="down"}', value: 1}
  # A hold of two weeks is worth a look. This one is an hour short of that when the test begins.
  - interval: 1m
    input_series:
      - {series: 'quorate_cluster_held_since_timestamp_seconds{namespace="a",cluster="held"}', values: -1206000x90}
      - {series: 'quorate_leader', values: 1x90}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples: []
      - expr: count by (alertname, severity) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="EtcdChangeHeldForLong",severity="info"}', value: 1}
