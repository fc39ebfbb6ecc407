# For `promtool test rules`. Each alert is seen to fire, and to keep quiet in the case that most resembles its cause.
rule_files: [../../helm/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: one ready replica is enough, and none or no series is an outage
    interval: 1m
    input_series:
      - {series: 'dimts_ready{job="dimts", component="query", pod="a"}', values: 1x10 0x9 stale}
      - {series: 'dimts_ready{job="dimts", component="query", pod="b"}', values: 0x20 stale}
    alert_rule_test:
      - {alertname: DimtsSearchDown, eval_time: 13m}
      - alertname: DimtsSearchDown
        eval_time: 15m
        exp_alerts: &search-down
          - exp_labels: {severity: critical, job: dimts, component: query}
            exp_annotations: {summary: No replica of query is ready., runbook: docs/runbook.md#dimtssearchdown}
      - {alertname: DimtsSearchDown, eval_time: 40m, exp_alerts: *search-down}

  - name: our faults count, and the callers' do not
    interval: 1m
    input_series:
      - {series: 'dimts_requests_total{job="dimts", component="query", code="OK"}', values: 0+40x60}
      - {series: 'dimts_requests_total{job="dimts", component="query", code="RESOURCE_EXHAUSTED"}', values: 0+50x60}
      - {series: 'dimts_requests_total{job="dimts", component="query", code="UNAVAILABLE"}', values: 0x30 10+10x29}
    alert_rule_test:
      - {alertname: DimtsSearchFailing, eval_time: 35m}
      - alertname: DimtsSearchFailing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical, job: dimts}
            exp_annotations: {summary: 10% of visitors' requests fail., runbook: docs/runbook.md#dimtssearchfailing}

  - name: slow searches count, and long downloads of audio do not
    interval: 1m
    input_series:
      - {series: 'dimts_request_seconds_bucket{job="dimts", component="query", method="Search", le="1.0"}', values: 0+100x30 3090+90x40}
      - {series: 'dimts_request_seconds_bucket{job="dimts", component="query", method="Search", le="5.0"}', values: 0+100x71}
      - {series: 'dimts_request_seconds_bucket{job="dimts", component="query", method="Search", le="+Inf"}', values: 0+100x71}
      - {series: 'dimts_request_seconds_bucket{job="dimts", component="query", method="Audio", le="1.0"}', values: 0x71}
      - {series: 'dimts_request_seconds_bucket{job="dimts", component="query", method="Audio", le="5.0"}', values: 0+100x71}
      - {series: 'dimts_request_seconds_bucket{job="dimts", component="query", method="Audio", le="+Inf"}', values: 0+100x71}
    alert_rule_test:
      - {alertname: DimtsSearchSlow, eval_time: 30m}
      - alertname: DimtsSearchSlow
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, job: dimts}
            exp_annotations:
              summary: Over one search in twenty takes more than a second.
              runbook: docs/runbook.md#dimtssearchslow

  - name: the crawler and asr are missed, and a detector that is scaled to zero is not
    interval: 1m
    input_series:
      - {series: 'dimts_ready{job="dimts", component="crawler"}', values: 1x20 0x20}
      - {series: 'dimts_ready{job="dimts", component="asr"}', values: 1x20 stale}
    alert_rule_test:
      - {alertname: DimtsServiceDown, eval_time: 25m}
      - alertname: DimtsServiceDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, job: dimts, component: crawler}
            exp_annotations: {summary: No replica of crawler is ready., runbook: docs/runbook.md#dimtsservicedown}
          - exp_labels: {severity: warning, job: dimts, component: asr}
            exp_annotations: {summary: No replica of asr is ready., runbook: docs/runbook.md#dimtsservicedown}

  - name: three restarts, but not one
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="dimts", component="asr"}', values: 1x5 2x5 3x5 4x5}
      - {series: 'process_start_time_seconds{job="dimts", component="query"}', values: 1x10 2x12}
    alert_rule_test:
      - alertname: DimtsServiceRestarting
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning, job: dimts, component: asr}
            exp_annotations:
              summary: A replica of asr has restarted 3 times in half an hour.
              runbook: docs/runbook.md#dimtsservicerestarting

  - name: a server that one replica cannot reach, but not one that restarts
    interval: 1m
    input_series:
      - {series: 'dimts_dependency_up{job="dimts", dependency="s3", pod="a"}', values: 0x10}
      - {series: 'dimts_dependency_up{job="dimts", dependency="s3", pod="b"}', values: 1x10}
      - {series: 'dimts_dependency_up{job="dimts", dependency="kafka", pod="a"}', values: 1x7 0x2}
    alert_rule_test:
      - alertname: DimtsDependencyDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: dimts, dependency: s3}
            exp_annotations: {summary: A service cannot use s3., runbook: docs/runbook.md#dimtsdependencydown}

  - name: counts are stale when no crawler counts
    interval: 1m
    input_series:
      - {series: 'dimts_census_timestamp_seconds{job="dimts", pod="a"}', values: 0+60x40 2400x40}
      - {series: 'dimts_census_timestamp_seconds{job="dimts", pod="b"}', values: 0x80}
    alert_rule_test:
      - {alertname: DimtsCountsStale, eval_time: 50m}
      - alertname: DimtsCountsStale
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning, job: dimts}
            exp_annotations:
              summary: Backlogs and sources are not being counted, so their alerts are blind.
              runbook: docs/runbook.md#dimtscountsstale

  - name: a quiet source is named once, across crawlers that come and go, until it yields again
    interval: 1m
    input_series:
      - {series: 'dimts_source_quiet_seconds{job="dimts", source="radio", pod="a"}', values: 200000+60x40 stale}
      - {series: 'dimts_source_quiet_seconds{job="dimts", source="radio", pod="b"}', values: _x30 201800+60x60 stale}
    alert_rule_test:
      - alertname: DimtsSourceStopped
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, job: dimts, source: radio}
            exp_annotations:
              summary: "A source has stopped yielding audio: radio."
              runbook: docs/runbook.md#dimtssourcestopped
      - {alertname: DimtsSourceStopped, eval_time: 95m}

  - name: a stage with no worker or only outages is stalled, and a slow, idle or crawling one is not
    interval: 1m
    input_series:
      - {series: 'dimts_backlog{job="dimts", stage="crawl"}', values: 9x120}
      - {series: 'dimts_backlog{job="dimts", stage="detect"}', values: 9x60 0x60}
      - {series: 'dimts_backlog{job="dimts", stage="transcribe"}', values: 900x120}
      - {series: 'dimts_backlog{job="dimts", stage="index"}', values: 9x60 0x60}
      - {series: 'dimts_jobs_total{job="dimts", stage="transcribe", outcome="done"}', values: 0x24 1x24 2x24 3x24 4x24}
      - {series: 'dimts_jobs_total{job="dimts", stage="index", outcome="outage"}', values: 0+5x120}
    alert_rule_test:
      - alertname: DimtsStageStalled
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, job: dimts, stage: detect}
            exp_annotations:
              summary: Recordings wait at the detect stage, and none is being finished.
              runbook: docs/runbook.md#dimtsstagestalled
          - exp_labels: {severity: warning, job: dimts, stage: index}
            exp_annotations:
              summary: Recordings wait at the index stage, and none is being finished.
              runbook: docs/runbook.md#dimtsstagestalled
      - {alertname: DimtsStageStalled, eval_time: 120m}

  - name: late fresh audio counts, and an archive's long wait does not
    interval: 5m
    input_series:
      - {series: 'dimts_searchable_delay_seconds_bucket{job="dimts", urgent="true", le="3600.0"}', values: 0+1x24 24x48}
      - {series: 'dimts_searchable_delay_seconds_bucket{job="dimts", urgent="true", le="86400.0"}', values: 0+1x73}
      - {series: 'dimts_searchable_delay_seconds_bucket{job="dimts", urgent="true", le="+Inf"}', values: 0+1x73}
      - {series: 'dimts_searchable_delay_seconds_bucket{job="dimts", urgent="false", le="3600.0"}', values: 0x73}
      - {series: 'dimts_searchable_delay_seconds_bucket{job="dimts", urgent="false", le="86400.0"}', values: 0+50x73}
      - {series: 'dimts_searchable_delay_seconds_bucket{job="dimts", urgent="false", le="+Inf"}', values: 0+50x73}
    alert_rule_test:
      - {alertname: DimtsFreshAudioLate, eval_time: 2h}
      - alertname: DimtsFreshAudioLate
        eval_time: 6h
        exp_alerts:
          - exp_labels: {severity: warning, job: dimts}
            exp_annotations:
              summary: Most fresh recordings take over an hour to become searchable.
              runbook: docs/runbook.md#dimtsfreshaudiolate

  - name: new dead letters count for six hours, and dead links never
    interval: 1m
    input_series:
      - {series: 'dimts_dead_letters{job="dimts", stage="detect"}', values: 3x400 4x400}
      - {series: 'dimts_dead_letters{job="dimts", stage="crawl"}', values: 0+1x801}
    alert_rule_test:
      - {alertname: DimtsWorkSetAside, eval_time: 400m}
      - alertname: DimtsWorkSetAside
        eval_time: 410m
        exp_alerts:
          - exp_labels: {severity: warning, job: dimts, stage: detect}
            exp_annotations:
              summary: More recordings have failed for good at the detect stage.
              runbook: docs/runbook.md#dimtsworksetaside
      - {alertname: DimtsWorkSetAside, eval_time: 800m}

  - name: many refusals count, and copies or a handful do not
    interval: 1m
    input_series:
      - {series: 'dimts_jobs_total{job="dimts", namespace="foreign", stage="detect", outcome="done"}', values: 0+10x120}
      - {series: 'dimts_refusals_total{job="dimts", namespace="foreign", reason="not_amharic"}', values: 0+9x120}
      - {series: 'dimts_jobs_total{job="dimts", namespace="mirror", stage="detect", outcome="done"}', values: 0+10x120}
      - {series: 'dimts_refusals_total{job="dimts", namespace="mirror", reason="duplicate"}', values: 0+10x120}
      - {series: 'dimts_jobs_total{job="dimts", namespace="small", stage="detect", outcome="done"}', values: 0 2x119}
      - {series: 'dimts_refusals_total{job="dimts", namespace="small", reason="no_speech"}', values: 0 2x119}
    alert_rule_test:
      - alertname: DimtsMostAudioRefused
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: info, job: dimts, namespace: foreign}
            exp_annotations:
              summary: Over four downloads in five are refused.
              runbook: docs/runbook.md#dimtsmostaudiorefused
