# How the tests install the chart. /shared holds the decision log and policy files; its host path is set with --set.
log: {format: text, decisions: /shared/decisions.jsonl}
extraVolumes: [{name: shared}]
extraVolumeMounts: [{name: shared, mountPath: /shared}]
