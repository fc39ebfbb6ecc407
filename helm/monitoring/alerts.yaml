# Series are expected to carry the labels namespace, job and component. docs/runbook.md has an entry for each alert.
groups:
  - name: dimts-search
    rules:
      - alert: DimtsSearchDown
        expr: >-
          absent(dimts_ready{job="dimts", component="query"})
          or sum by (namespace, job, component) (dimts_ready{job="dimts", component="query"}) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No replica of query is ready.
          runbook: docs/runbook.md#dimtssearchdown

      - alert: DimtsSearchFailing
        expr: >-
          sum by (namespace, job) (rate(dimts_requests_total{job="dimts", component="query", code=~"UNAVAILABLE|INTERNAL|DEADLINE_EXCEEDED"}[5m]))
          / sum by (namespace, job) (rate(dimts_requests_total{job="dimts", component="query"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of visitors' requests fail."
          runbook: docs/runbook.md#dimtssearchfailing

      - alert: DimtsSearchSlow
        expr: >-
          histogram_quantile(0.95,
            sum by (namespace, job, le) (rate(dimts_request_seconds_bucket{job="dimts", component="query", method=~"Search|Page"}[10m]))
          ) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over one search in twenty takes more than a second.
          runbook: docs/runbook.md#dimtssearchslow

  - name: dimts-services
    rules:
      # Not detector or indexer, which may be scaled to zero. DimtsStageStalled covers them.
      - alert: DimtsServiceDown
        expr: >-
          absent(dimts_ready{job="dimts", component="crawler"})
          or absent(dimts_ready{job="dimts", component="asr"})
          or sum by (namespace, job, component) (dimts_ready{job="dimts", component=~"crawler|asr"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No replica of {{ $labels.component }} is ready.
          runbook: docs/runbook.md#dimtsservicedown

      - alert: DimtsServiceRestarting
        expr: max by (namespace, job, component) (changes(process_start_time_seconds{job="dimts"}[30m])) >= 3
        labels: {severity: warning}
        annotations:
          summary: A replica of {{ $labels.component }} has restarted {{ $value }} times in half an hour.
          runbook: docs/runbook.md#dimtsservicerestarting

      - alert: DimtsDependencyDown
        expr: min by (namespace, job, dependency) (dimts_dependency_up{job="dimts"}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A service cannot use {{ $labels.dependency }}.
          runbook: docs/runbook.md#dimtsdependencydown

      - alert: DimtsCountsStale
        expr: time() - max by (namespace, job) (dimts_census_timestamp_seconds{job="dimts"}) > 900
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Backlogs and sources are not being counted, so their alerts are blind.
          runbook: docs/runbook.md#dimtscountsstale

  - name: dimts-audio
    rules:
      - alert: DimtsSourceStopped
        expr: max by (namespace, job, source) (dimts_source_quiet_seconds{job="dimts"})
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "A source has stopped yielding audio: {{ $labels.source }}."
          runbook: docs/runbook.md#dimtssourcestopped

      # Not crawling, whose addresses rightly wait while their host is down.
      - alert: DimtsStageStalled
        expr: >-
          max by (namespace, job, stage) (dimts_backlog{job="dimts", stage!="crawl"}) > 0
          unless sum by (namespace, job, stage) (increase(dimts_jobs_total{job="dimts", outcome=~"done|dead"}[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Recordings wait at the {{ $labels.stage }} stage, and none is being finished.
          runbook: docs/runbook.md#dimtsstagestalled

      - alert: DimtsFreshAudioLate
        expr: >-
          histogram_quantile(0.5,
            sum by (namespace, job, le) (rate(dimts_searchable_delay_seconds_bucket{job="dimts", urgent="true"}[3h]))
          ) > 3600
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Most fresh recordings take over an hour to become searchable.
          runbook: docs/runbook.md#dimtsfreshaudiolate

      # Not crawling either: dead links are the web's usual state.
      - alert: DimtsWorkSetAside
        expr: >-
          max by (namespace, job, stage) (dimts_dead_letters{job="dimts", stage!="crawl"})
          > max by (namespace, job, stage) (dimts_dead_letters{job="dimts"} offset 6h)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: More recordings have failed for good at the {{ $labels.stage }} stage.
          runbook: docs/runbook.md#dimtsworksetaside

      - alert: DimtsMostAudioRefused
        expr: >-
          sum by (namespace, job) (increase(dimts_refusals_total{job="dimts", reason!="duplicate"}[6h]))
          / (sum by (namespace, job) (increase(dimts_jobs_total{job="dimts", stage="detect", outcome="done"}[6h])) >= 20) > 0.8
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Over four downloads in five are refused.
          runbook: docs/runbook.md#dimtsmostaudiorefused
