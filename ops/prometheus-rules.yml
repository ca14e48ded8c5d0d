# Alert rules for Hookwarden's /metrics. Bounds that Hookwarden has a setting for come with the
# metrics, so these rules follow its settings. Each `for` rides out a scrape interval or a restart.
groups:
  - name: hookwarden
    rules:
      - alert: HookwardenWorkerStale
        # The second half keeps it quiet while a loop is not expected to cycle, when that series is
        # absent, and for one threshold after a resume, a restart or an outage.
        expr: |
          time() - hookwarden_worker_last_cycle_timestamp_seconds > hookwarden_worker_staleness_threshold_seconds
          and
          time() - hookwarden_worker_stale_from_timestamp_seconds > hookwarden_worker_staleness_threshold_seconds
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.worker }} has finished no cycle within its threshold.'

      - alert: HookwardenLoopsEnded
        expr: hookwarden_supervisor_halted == 1 or hookwarden_worker_loops{state="failed"} > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A permanent error has ended a loop. `hookwarden status` says why.

      - alert: HookwardenDestinationFailing
        expr: hookwarden_destination_state{state=~"rejecting|down|stalled"} == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.destination }} is {{ $labels.state }}. `hookwarden destinations` says why.'

      - alert: HookwardenBotFailing
        expr: hookwarden_bot_state{state=~"failing|stalled|looping|refused"} == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.bot }} is {{ $labels.state }}. `hookwarden bots` says why.'

      - alert: HookwardenUnwell
        # For what has no rule of its own, such as preflights that wait, or a loop that keeps failing.
        expr: hookwarden_health_status{status="ok"} == 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Health has not been ok for 30 minutes. `hookwarden status` says why.

      - alert: HookwardenMetricsAbsent
        expr: absent(hookwarden_metrics_source_up)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Hookwarden server is being scraped, so no other rule can fire.

      - alert: HookwardenMetricsIncomplete
        # An outage has its own alert.
        expr: |
          hookwarden_metrics_source_up == 0
          unless ignoring (source, service) hookwarden_service_up == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'The {{ $labels.source }} metrics cannot be read.'

      - alert: HookwardenServiceDown
        expr: hookwarden_service_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.service }} does not answer.'

      - alert: HookwardenOutsideFailing
        expr: hookwarden_outside_failing == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'Requests to the {{ $labels.server }} server are failing.'

      - alert: HookwardenCannotStoreDeliveries
        expr: increase(hookwarden_refusals_total{reason=~"unavailable|overloaded"}[5m]) > 0
        labels: { severity: critical }
        annotations:
          summary: 'Deliveries are answered with 503: {{ $labels.reason }}.'

      - alert: HookwardenRefusingDeliveries
        # Anyone can post to the public listener, so a stray refusal is no news.
        expr: increase(hookwarden_refusals_total{reason!~"unavailable|overloaded"}[5m]) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'Deliveries keep being refused: {{ $labels.reason }}.'

      - alert: HookwardenDeliveriesPending
        expr: hookwarden_oldest_pending_age_seconds > hookwarden_pending_age_threshold_seconds
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: Deliveries wait too long to be applied.

      - alert: HookwardenDeadDeliveries
        expr: hookwarden_recently_dead_deliveries > 0
        labels: { severity: warning }
        annotations:
          summary: 'Deliveries of the last day that could not be applied: {{ $value }}.'

      - alert: HookwardenLostDeliveries
        expr: hookwarden_recently_lost_deliveries > 0
        labels: { severity: warning }
        annotations:
          summary: 'Missed deliveries that could not be recovered in the last day: {{ $value }}.'

      - alert: HookwardenCertificateBad
        expr: hookwarden_certificate_status{status=~"expired|invalid"} == 1
        labels: { severity: critical }
        annotations:
          summary: 'The certificate of {{ $labels.target }} is {{ $labels.status }}.'

      - alert: HookwardenCertificateAtRisk
        # Longer than two probes at the default sleep, so that a network flap passes.
        expr: hookwarden_certificate_status{status=~"expiring_soon|unreachable"} == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'The probe of {{ $labels.target }} says {{ $labels.status }}.'
