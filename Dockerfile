FROM python:3.11-slim-bookworm

# git is for factories that have a repository. SQL Server's driver loads the two libraries.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends git openssh-client libgssapi-krb5-2 libltdl7 \
    && rm -rf /var/lib/apt/lists/*

# Uncommon drivers, such as "oidc,mysql".
ARG EXTRAS=oidc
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
