# For `promtool test rules`. Time starts at 0, and each series has one value a minute.
rule_files: [../../ops/prometheus-rules.yml]
evaluation_interval: 1m

tests:
  - name: a loop is stale by its own threshold, and only while it should cycle
    interval: 1m
    input_series:
      # Finishes a cycle every minute.
      - series: hookwarden_worker_last_cycle_timestamp_seconds{worker="cycling"}
        values: 0+60x60
      - series: hookwarden_worker_staleness_threshold_seconds{worker="cycling"}
        values: 300+0x60
      - series: hookwarden_worker_stale_from_timestamp_seconds{worker="cycling"}
        values: 0+60x60
      # Has an hour for a cycle.
      - series: hookwarden_worker_last_cycle_timestamp_seconds{worker="slow"}
        values: 60+0x60
      - series: hookwarden_worker_staleness_threshold_seconds{worker="slow"}
        values: 3600+0x60
      - series: hookwarden_worker_stale_from_timestamp_seconds{worker="slow"}
        values: 60+0x60
      # Has never finished one.
      - series: hookwarden_worker_last_cycle_timestamp_seconds{worker="never"}
        values: 0+0x60
      - series: hookwarden_worker_staleness_threshold_seconds{worker="never"}
        values: 300+0x60
      - series: hookwarden_worker_stale_from_timestamp_seconds{worker="never"}
        values: 0+0x60
      # Stalls at 10m.
      - series: hookwarden_worker_last_cycle_timestamp_seconds{worker="stalled"}
        values: 0+60x10 600+0x50
      - series: hookwarden_worker_staleness_threshold_seconds{worker="stalled"}
        values: 300+0x60
      - series: hookwarden_worker_stale_from_timestamp_seconds{worker="stalled"}
        values: 0+60x10 600+0x50
      # Is paused at 2m.
      - series: hookwarden_worker_last_cycle_timestamp_seconds{worker="paused"}
        values: 60+0x60
      - series: hookwarden_worker_staleness_threshold_seconds{worker="paused"}
        values: 300+0x60
      - series: hookwarden_worker_stale_from_timestamp_seconds{worker="paused"}
        values: 60 60 stale
      # Is stopped or disabled.
      - series: hookwarden_worker_staleness_threshold_seconds{worker="stopped"}
        values: 300+0x60
      # Is resumed at 30m, or its service is back, and then finishes no cycle.
      - series: hookwarden_worker_last_cycle_timestamp_seconds{worker="resumed"}
        values: 60+0x60
      - series: hookwarden_worker_staleness_threshold_seconds{worker="resumed"}
        values: 300+0x60
      - series: hookwarden_worker_stale_from_timestamp_seconds{worker="resumed"}
        values: _x30 1800+0x30
      # The server restarts at 4m, which starts the clock over.
      - series: hookwarden_worker_last_cycle_timestamp_seconds{worker="restarted"}
        values: 0+0x60
      - series: hookwarden_worker_staleness_threshold_seconds{worker="restarted"}
        values: 300+0x60
      - series: hookwarden_worker_stale_from_timestamp_seconds{worker="restarted"}
        values: 0+0x3 240+0x56
    promql_expr_test:
      - expr: sum by (worker) (ALERTS{alertname="HookwardenWorkerStale", alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: sum by (worker) (ALERTS{alertname="HookwardenWorkerStale", alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - { labels: '{worker="never"}', value: 1 }
      - expr: sum by (worker) (ALERTS{alertname="HookwardenWorkerStale", alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - { labels: '{worker="never"}', value: 1 }
          - { labels: '{worker="restarted"}', value: 1 }
          - { labels: '{worker="stalled"}', value: 1 }
      - expr: sum by (worker) (ALERTS{alertname="HookwardenWorkerStale", alertstate="firing"})
        eval_time: 38m
        exp_samples:
          - { labels: '{worker="never"}', value: 1 }
          - { labels: '{worker="restarted"}', value: 1 }
          - { labels: '{worker="stalled"}', value: 1 }
          - { labels: '{worker="resumed"}', value: 1 }

  - name: the loss of all metrics is an alert
    interval: 1m
    input_series:
      - series: hookwarden_metrics_source_up{source="health"}
        values: 1+0x9 stale
    promql_expr_test:
      - expr: sum without (severity, alertstate) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples: []
      - expr: sum without (severity, alertstate) (ALERTS{alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - { labels: '{alertname="HookwardenMetricsAbsent"}', value: 1 }

  - name: an outage raises one alert, and metrics that stay unreadable after it another
    interval: 1m
    input_series:
      - series: hookwarden_metrics_source_up{source="lag"}
        values: 0+0x30
      - series: hookwarden_service_up{service="postgres"}
        values: 0+0x14 1+0x15
      - series: hookwarden_service_up{service="temporal"}
        values: 1 0 1+0x28
    promql_expr_test:
      - expr: sum without (severity, alertstate) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: sum without (severity, alertstate) (ALERTS{alertstate="firing"})
        eval_time: 14m
        exp_samples:
          - { labels: '{alertname="HookwardenServiceDown", service="postgres"}', value: 1 }
      - expr: sum without (severity, alertstate) (ALERTS{alertstate="firing"})
        eval_time: 26m
        exp_samples:
          - { labels: '{alertname="HookwardenMetricsIncomplete", source="lag"}', value: 1 }

  - name: one 503 is an alert, and other refusals only if they go on
    interval: 1m
    input_series:
      - series: hookwarden_metrics_source_up{source="health"}
        values: 1+0x30
      - series: hookwarden_refusals_total{reason="unavailable"}
        values: 0 0 1+0x28
      - series: hookwarden_refusals_total{reason="bad_guid"}
        values: 0 0 1+0x28
      - series: hookwarden_refusals_total{reason="bad_signature"}
        values: 0+1x30
    promql_expr_test:
      - expr: sum without (severity, alertstate) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples:
          - {
              labels: '{alertname="HookwardenCannotStoreDeliveries", reason="unavailable"}',
              value: 1,
            }
      - expr: sum without (severity, alertstate) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {
              labels: '{alertname="HookwardenRefusingDeliveries", reason="bad_signature"}',
              value: 1,
            }

  - name: pending, dead and lost deliveries are alerts
    interval: 1m
    input_series:
      - series: hookwarden_metrics_source_up{source="health"}
        values: 1+0x30
      - series: hookwarden_oldest_pending_age_seconds
        values: 0+60x30
      - series: hookwarden_pending_age_threshold_seconds
        values: 300+0x30
      - series: hookwarden_recently_dead_deliveries
        values: 0+0x5 2+0x24
      - series: hookwarden_recently_lost_deliveries
        values: 0+0x5 1+0x24
    promql_expr_test:
      - expr: sum without (severity, alertstate) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: sum without (severity, alertstate) (ALERTS{alertstate="firing"})
        eval_time: 9m
        exp_samples:
          - { labels: '{alertname="HookwardenDeliveriesPending"}', value: 1 }
          - { labels: '{alertname="HookwardenDeadDeliveries"}', value: 1 }
          - { labels: '{alertname="HookwardenLostDeliveries"}', value: 1 }

  - name: ended loops and a failing outside server are alerts
    interval: 1m
    input_series:
      - series: hookwarden_metrics_source_up{source="health"}
        values: 1+0x30
      - series: hookwarden_supervisor_halted
        values: 0+0x5 1+0x24
      - series: hookwarden_worker_loops{worker="hooks", state="failed"}
        values: _x6 1+0x24
      - series: hookwarden_worker_loops{worker="service", state="stopped"}
        values: 1+0x30
      - series: hookwarden_outside_failing{server="github"}
        values: 1+0x30
    promql_expr_test:
      - expr: sum without (severity, alertstate) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: sum without (severity, alertstate) (ALERTS{alertstate="firing"})
        eval_time: 11m
        exp_samples:
          - { labels: '{alertname="HookwardenLoopsEnded"}', value: 1 }
          - {
              labels: '{alertname="HookwardenLoopsEnded", worker="hooks", state="failed"}',
              value: 1,
            }
          - { labels: '{alertname="HookwardenOutsideFailing", server="github"}', value: 1 }

  - name: a bad certificate is an alert at once, and one failed probe is none
    interval: 1m
    input_series:
      - series: hookwarden_metrics_source_up{source="health"}
        values: 1+0x30
      - series: hookwarden_certificate_status{target="a", status="ok"}
        values: 1+0x30
      - series: hookwarden_certificate_status{target="a", status="expired"}
        values: 0+0x30
      - series: hookwarden_certificate_status{target="b", status="expired"}
        values: 1+0x30
      - series: hookwarden_certificate_status{target="c", status="expiring_soon"}
        values: 1+0x30
      - series: hookwarden_certificate_status{target="d", status="unreachable"}
        values: 1+0x5 0+0x24
    promql_expr_test:
      - expr: sum without (severity, alertstate) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples:
          - {
              labels: '{alertname="HookwardenCertificateBad", target="b", status="expired"}',
              value: 1,
            }
      - expr: sum without (severity, alertstate) (ALERTS{alertstate="firing"})
        eval_time: 16m
        exp_samples:
          - {
              labels: '{alertname="HookwardenCertificateBad", target="b", status="expired"}',
              value: 1,
            }
          - {
              labels: '{alertname="HookwardenCertificateAtRisk", target="c", status="expiring_soon"}',
              value: 1,
            }

  - name: any trouble that lasts is told, and one that passes is not
    interval: 1m
    input_series:
      - series: hookwarden_metrics_source_up{source="health"}
        values: 1+0x40
      - series: hookwarden_health_status{instance="lasting", status="ok"}
        values: 0+0x40
      - series: hookwarden_health_status{instance="passing", status="ok"}
        values: 0+0x20 1+0x19
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 31m
        exp_samples:
          - { labels: '{alertname="HookwardenUnwell", instance="lasting"}', value: 1 }

  - name: a bot or a destination in trouble is named, and a paused one is not
    interval: 1m
    input_series:
      - series: hookwarden_bot_state{bot="merge",state="stalled"}
        values: 1+0x5
      - series: hookwarden_bot_state{bot="label",state="refused"}
        values: 1+0x5
      - series: hookwarden_bot_state{bot="remind",state="paused"}
        values: 1+0x5
      - series: hookwarden_destination_state{destination="wip",state="rejecting"}
        values: 1+0x5
    alert_rule_test:
      - eval_time: 2m
        alertname: HookwardenBotFailing
        exp_alerts:
          - exp_labels: { severity: warning, bot: merge, state: stalled }
            exp_annotations: { summary: 'merge is stalled. `hookwarden bots` says why.' }
          - exp_labels: { severity: warning, bot: label, state: refused }
            exp_annotations: { summary: 'label is refused. `hookwarden bots` says why.' }
      - eval_time: 2m
        alertname: HookwardenDestinationFailing
        exp_alerts:
          - exp_labels: { severity: warning, destination: wip, state: rejecting }
            exp_annotations: { summary: 'wip is rejecting. `hookwarden destinations` says why.' }
