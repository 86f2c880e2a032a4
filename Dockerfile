# Untested: see docs/deployment.md.
FROM python:3.12-slim
COPY . /source
RUN pip install --no-cache-dir -c /source/requirements.txt "/source[postgres,redis,parquet,tune,documents,sso]" \
    && rm -r /source \
    && useradd --create-home kappadesk \
    && install -d -o kappadesk -m 700 /data
USER kappadesk
ENV KAPPADESK_HOME=/data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["kappadesk"]
CMD ["serve", "--host", "0.0.0.0"]
