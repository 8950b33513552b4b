# One image for every service and worker. Build it from the repository's root.
FROM python:3.14-slim AS build
RUN pip install --no-cache-dir uv==0.14.1
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/ilk
COPY .python-version pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --extra ja --group gensim --no-install-project
COPY deploy/conda_forge.py ./
RUN /opt/ilk/bin/python conda_forge.py
COPY README.md LICENSE ./
COPY services services
RUN uv sync --frozen --no-dev --extra ja --group gensim --no-editable

FROM python:3.14-slim
RUN useradd --uid 10001 --no-create-home --home-dir /tmp ilk \
    && mkdir -p /data/indexes /documents \
    && chown -R ilk:ilk /data
COPY --from=build /opt/ilk /opt/ilk
ENV PATH=/opt/ilk/bin:$PATH NUMBA_CACHE_DIR=/tmp/numba
USER 10001:10001
WORKDIR /data
CMD ["ilk", "serve", "--folder", "/data/indexes"]
