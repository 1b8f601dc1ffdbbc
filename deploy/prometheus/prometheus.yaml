# For the `metrics` profile of compose.yaml. Docker's DNS gives a name one address for each container
# that has it, so Prometheus follows `--scale`. Every worker has the name `worker` beside its own.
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
        names: [gateway, worker]
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: role
