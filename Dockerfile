# docker build --target query --tag dimts-query:0.1.0 .
# tools/image.py says which libraries each target holds, and docs/kubernetes.md how to run them.

ARG BASE=docker.io/library/python:3.11.14-slim-bookworm

FROM ${BASE} AS builder
ENV UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy UV_CACHE_DIR=/cache UV_PYTHON_DOWNLOADS=never PATH=/opt/uv/bin:$PATH
WORKDIR /source
COPY pyproject.toml requirements.txt ./
RUN python3 -m venv /opt/uv && pip install --quiet --no-cache-dir --constraint requirements.txt uv
COPY tools/image.py tools/

FROM builder AS package
COPY README.md LICENSE NOTICE ./
COPY services services
RUN --mount=type=cache,target=/cache python3 tools/image.py dimts /package

# Nothing outside /scratch is written to, so the root may be read-only.
FROM ${BASE} AS runtime
LABEL org.opencontainers.image.title=dimts org.opencontainers.image.licenses=Apache-2.0
RUN useradd --uid 10001 --user-group --home-dir /scratch dimts && install -d -o dimts -g dimts /scratch
ENV PATH=/app/bin:/opt/libraries/bin:$PATH PYTHONPATH=/app PYTHONUNBUFFERED=1
ENV HOME=/scratch TMPDIR=/scratch DIMTS_SCRATCH=/scratch
USER 10001:10001
WORKDIR /scratch
VOLUME /scratch
ENTRYPOINT ["dimts"]

FROM runtime AS runtime-with-models
COPY --from=package /package/models /app

FROM builder AS crawler-libraries
RUN --mount=type=cache,target=/cache python3 tools/image.py crawler /opt/libraries
FROM runtime AS crawler
COPY --from=crawler-libraries /opt/libraries /opt/libraries
COPY --from=package /package/code /app
CMD ["service", "crawler"]

# With yt-dlp, for sources added with --video-platforms.
FROM builder AS crawler-video-libraries
RUN --mount=type=cache,target=/cache python3 tools/image.py crawler-video /opt/libraries
FROM runtime AS crawler-video
COPY --from=crawler-video-libraries /opt/libraries /opt/libraries
COPY --from=package /package/code /app
CMD ["service", "crawler"]

FROM builder AS detector-libraries
RUN --mount=type=cache,target=/cache python3 tools/image.py detector /opt/libraries
FROM runtime-with-models AS detector
COPY --from=detector-libraries /opt/libraries /opt/libraries
COPY --from=package /package/code /app
CMD ["service", "detector"]

FROM builder AS asr-libraries
RUN --mount=type=cache,target=/cache python3 tools/image.py asr /opt/libraries
FROM runtime-with-models AS asr
COPY --from=asr-libraries /opt/libraries /opt/libraries
COPY --from=package /package/code /app
CMD ["service", "asr"]

# With torch and its CUDA libraries, for Transformers models.
FROM builder AS asr-gpu-libraries
RUN --mount=type=cache,target=/cache python3 tools/image.py asr-gpu /opt/libraries
FROM runtime-with-models AS asr-gpu
COPY --from=asr-gpu-libraries /opt/libraries /opt/libraries
COPY --from=package /package/code /app
CMD ["service", "asr"]

# With kaldi-active-grammar, which is under the AGPL.
FROM builder AS asr-kaldi-libraries
RUN --mount=type=cache,target=/cache python3 tools/image.py asr-kaldi /opt/libraries
FROM runtime-with-models AS asr-kaldi
LABEL org.opencontainers.image.licenses="Apache-2.0 AND AGPL-3.0-or-later"
COPY --from=asr-kaldi-libraries /opt/libraries /opt/libraries
COPY --from=package /package/code /app
CMD ["service", "asr"]

FROM builder AS indexer-libraries
RUN --mount=type=cache,target=/cache python3 tools/image.py indexer /opt/libraries
FROM runtime AS indexer
COPY --from=indexer-libraries /opt/libraries /opt/libraries
COPY --from=package /package/code /app
CMD ["service", "indexer"]

FROM builder AS query-libraries
RUN --mount=type=cache,target=/cache python3 tools/image.py query /opt/libraries
FROM runtime AS query
COPY --from=query-libraries /opt/libraries /opt/libraries
COPY --from=package /package/code /app
CMD ["service", "query"]

# Every command: set-up, the language model and the operator's work.
FROM builder AS tools-libraries
RUN --mount=type=cache,target=/cache python3 tools/image.py tools /opt/libraries
FROM runtime-with-models AS tools
COPY --from=tools-libraries /opt/libraries /opt/libraries
COPY --from=package /package/code /app
CMD ["--help"]
