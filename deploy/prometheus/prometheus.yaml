# For the `metrics` profile of compose.yaml. Docker's DNS gives a service's name one address for
# each of its containers, so Prometheus follows `--scale`. Add your own workers' names below.
global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: umpire
    dns_sd_configs:
      - type: A
        port: 9464
        refresh_interval: 5s
        names:
          - gateway
          - stage-validator
          - score
          - monster-spawner
          - tower-economy
          - pathfinder
          - account
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: container
