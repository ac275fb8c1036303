FROM python:3.11-slim-bookworm

# SQL Server's driver loads these two libraries.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgssapi-krb5-2 libltdl7 \
    && rm -rf /var/lib/apt/lists/*

# Uncommon drivers, such as "oidc,ssh,mysql". A git remote over SSH needs ssh.
ARG EXTRAS=oidc,ssh
COPY . /tmp/headrace
RUN pip install --no-cache-dir --constraint /tmp/headrace/requirements.txt "/tmp/headrace[${EXTRAS}]" \
    && rm -r /tmp/headrace \
    && useradd --create-home --uid 1000 headrace \
    && install -d -o headrace -g headrace -m 700 /data

USER 1000
ENV HEADRACE_HOME=/data PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["headrace"]
CMD ["serve", "--host", "0.0.0.0"]
