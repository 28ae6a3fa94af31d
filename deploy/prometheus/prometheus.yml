global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: cowproxy
    # With --protect-metrics, add:
    # authorization:
    #   credentials_file: /etc/prometheus/cowproxy-token
    static_configs:
      - targets: [cowproxy:9654]
