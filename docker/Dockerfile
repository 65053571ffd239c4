# The HTTP service. Build it from the project's root. See docs/service.md.
FROM python:3.12-slim

RUN --mount=target=/source,rw pip install --no-cache-dir "/source[serve]"
RUN python -P -c "import reopt; reopt.compile_kernels()"
COPY docker/serve.sh /serve.sh

USER 65534:65534
EXPOSE 8000
ENTRYPOINT ["sh", "/serve.sh"]
